package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Advice;
import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.HostChange;
import dev.fence4j.HostQuestion;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Run;
import dev.fence4j.agent.StandbyToolchains;
import dev.fence4j.agent.Toolchain;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.internal.util.Text;
import dev.fence4j.tool.AccessRequest;
import dev.fence4j.tool.Conversation;
import dev.fence4j.tool.ListeningPort;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One conversation's open session, with its toolchains and its jobs. */
final class ToolSession implements AutoCloseable {
  private static final int REMEMBERED_CALLS = 128;

  final Session session;
  final Jobs jobs;

  /** Empty unless the host asked for them. */
  final Optional<CallCheckpoints> checkpoints;

  private final Run run;
  private final StandbyToolchains toolchains;
  private final Path folder;

  /** The model's text of each recent command, by its label, for questions about hosts. */
  private final Recent<String, String> texts = new Recent<>(REMEMBERED_CALLS);

  private final Set<String> toldAdvice = new HashSet<>();
  private long calls;

  /** {@code earlier} are the changes to the hosts of the session that this one replaces. */
  ToolSession(
      Sandbox sandbox,
      Optional<String> id,
      Conversation conversation,
      List<HostChange> earlier,
      ToolSettings settings)
      throws FenceException {
    folder = conversation.folder();
    toolchains = StandbyToolchains.of(settings.toolchains());
    run = Run.open(sandbox);
    try {
      List<Part> parts = new ArrayList<>(settings.parts().of(run));
      if (!settings.toolchains().isEmpty()) {
        parts.add(toolchains);
      }
      Command defaults = settings.defaults().withDirectory(folder);
      Policy policy =
          withDefaults(conversation.policy(), sandbox, defaults, settings, id.isPresent());
      session = run.openSession(policy, defaults, parts.toArray(Part[]::new));
      for (HostChange change : earlier) {
        if (change.allows()) {
          session.allowHost(change.entry());
        } else {
          session.denyHost(change.entry());
        }
      }
      if (settings.approver().isPresent() && !policy.allowsAllNetwork()) {
        session.askAboutHosts(
            question ->
                settings
                    .approver()
                    .get()
                    .apply(
                        AccessRequest.of(
                            id, textOf(question), Advice.Allowance.HOST, question.host())));
      }
    } catch (FenceException | RuntimeException e) {
      closeRun();
      throw e;
    }
    checkpoints =
        settings
            .checkpoints()
            .map(chosen -> new CallCheckpoints(chosen, conversation.policy(), session.plan()));
    jobs =
        new Jobs(
            session,
            settings
                .portListener()
                .map(
                    listener ->
                        (job, port) -> listener.accept(ListeningPort.of(id, job, port, session))));
  }

  private static Policy withDefaults(
      Policy given, Sandbox sandbox, Command defaults, ToolSettings settings, boolean isOneOfMany)
      throws FenceException {
    Policy policy = settings.complete(given);
    Check backend = sandbox.plan(policy, defaults).check();
    if (settings.defaultLimits()) {
      policy = DefaultLimits.addTo(policy, sandbox, defaults, backend.guarantees());
    }
    return isOneOfMany && writesHostsTmp(backend)
        ? policy.toBuilder()
            .denyRead(Path.of("/tmp"), "other conversations would share it; use $TMPDIR")
            .build()
        : policy;
  }

  /** Goes by the backend's name, because no guarantee says whether {@code /tmp} is the host's. */
  private static boolean writesHostsTmp(Check backend) {
    return backend.backend().equals("landlock");
  }

  private String textOf(HostQuestion question) {
    return question.command().map(ShellState::labelOf).flatMap(texts::get).orElse("");
  }

  /** Sets up the toolchains that the text may need, and gives the command that runs it. */
  Command shell(ShellState state, String text, Optional<String> workdir, List<String> notes)
      throws FenceException, InterruptedException {
    for (Toolchain toolchain : BuildFiles.toolchains(folder, directoryOf(state, workdir), text)) {
      activate(toolchain, notes);
    }
    String label = "call-" + ++calls;
    texts.put(label, text);
    return ShellState.command(label, text)
        .withEnv(toolchains.variables())
        .withStdin(Input.of(state.script(text, workdir)));
  }

  /** Sets up each toolchain that a command turned out to need, as one that a Makefile starts. */
  void activateAdvised(Outcome outcome, List<String> notes)
      throws FenceException, InterruptedException {
    for (Advice advice : outcome.advice()) {
      Optional<String> name =
          advice
              .allowance()
              .filter(way -> way.kind().equals(Advice.Allowance.TOOLCHAIN))
              .map(Advice.Allowance::value);
      if (name.isPresent() && activate(Toolchain.named(name.get()), notes)) {
        notes.add("The " + name.get() + " toolchain has now been added, so run the command again.");
      }
    }
  }

  private boolean activate(Toolchain toolchain, List<String> notes)
      throws FenceException, InterruptedException {
    try {
      if (!toolchains.activate(toolchain)) {
        return false;
      }
    } catch (IOException e) {
      Log.warn("The toolchain " + toolchain + " could not be set up: " + e.getMessage());
      notes.add(
          "Sandbox: "
              + toolchain
              + " runs without the user's settings and caches, which could not be read.");
      return false;
    }
    if (toolchain.equals(Toolchain.MAVEN) && session.plan().policy().hasPrivateHome()) {
      // Models set MAVEN_OPTS for a larger heap, which would drop the user's mirror.
      String options = Text.shellWord(toolchains.variables().getOrDefault("MAVEN_OPTS", ""));
      String line = "MAVEN_OPTS=" + options + "\" $MAVEN_OPTS\"\n";
      session.run(
          Command.shell("cat >> ~/.mavenrc")
              .withStdin(Input.of(line.getBytes(UTF_8)))
              .withTimeout(Duration.ofMinutes(1)));
    }
    return true;
  }

  private Path directoryOf(ShellState state, Optional<String> workdir) {
    try {
      return Path.of(state.directory()).resolve(workdir.orElse("")).normalize();
    } catch (InvalidPathException unspeltInThisLocale) {
      return folder;
    }
  }

  /** The advice on background processes that has not been given yet, as on a build's daemon. */
  List<Advice> newAdvice() {
    return session.advice().stream()
        .filter(advice -> toldAdvice.add(advice.refusals().get(0).target()))
        .toList();
  }

  @Override
  public void close() {
    closeRun();
    jobs.forgetEnded();
    session.notices().forEach(notice -> Log.warn(notice.toString()));
  }

  private void closeRun() {
    try {
      run.close();
    } catch (IOException e) {
      Log.warn("A conversation's clean-up failed: " + e);
    }
  }
}

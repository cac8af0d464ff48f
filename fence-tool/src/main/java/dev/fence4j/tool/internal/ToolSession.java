package dev.fence4j.tool.internal;

import dev.fence4j.Advice;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.HostQuestion;
import dev.fence4j.Input;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Run;
import dev.fence4j.agent.StandbyToolchains;
import dev.fence4j.agent.Toolchain;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.tool.AccessRequest;
import dev.fence4j.tool.Conversation;
import dev.fence4j.tool.ListeningPort;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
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

  /** What a checkpoint covers. */
  final List<Path> grants;

  private final Run run;
  private final StandbyToolchains toolchains;
  private final Path folder;

  /** The model's text by each recent command's label. */
  private final Recent<String, String> texts = new Recent<>(REMEMBERED_CALLS);

  private final Set<String> toldAdvice = new HashSet<>();
  private long calls;

  ToolSession(
      Sandbox sandbox, Optional<String> id, Conversation conversation, ToolSettings settings)
      throws FenceException {
    folder = conversation.folder();
    grants = CallCheckpoints.grants(conversation.policy());
    toolchains = StandbyToolchains.of(settings.toolchains());
    run = Run.open(sandbox);
    try {
      List<Part> parts = new ArrayList<>(settings.parts().of(run));
      if (!settings.toolchains().isEmpty()) {
        parts.add(toolchains);
      }
      Policy policy = settings.complete(conversation.policy());
      session =
          run.openSession(
              policy, settings.defaults().withDirectory(folder), parts.toArray(Part[]::new));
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
      close();
      throw e;
    }
    jobs =
        new Jobs(
            session,
            settings
                .portListener()
                .map(
                    listener ->
                        (job, port) -> listener.accept(ListeningPort.of(id, job, port, session))));
  }

  private String textOf(HostQuestion question) {
    return question.command().map(ShellState::labelOf).flatMap(texts::get).orElse("");
  }

  /** Sets up the toolchains that the text may need, and gives the command that runs it. */
  Command shell(ShellState state, String text, Optional<String> workdir, List<String> notes) {
    for (Toolchain toolchain : BuildFiles.toolchains(folder, directoryOf(state, workdir), text)) {
      try {
        toolchains.activate(toolchain);
      } catch (IOException e) {
        Log.warn("The toolchain " + toolchain + " could not be set up: " + e.getMessage());
        notes.add(
            "Sandbox: "
                + toolchain
                + " runs without the user's settings and caches, which could not be read.");
      }
    }
    String label = "call-" + ++calls;
    texts.put(label, text);
    return ShellState.command(label, text)
        .withEnv(toolchains.variables())
        .withStdin(Input.of(state.script(text, workdir)));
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
    try {
      run.close();
    } catch (IOException e) {
      Log.warn("A conversation's clean-up failed: " + e);
    }
  }
}

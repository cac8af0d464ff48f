package dev.fence4j.internal.session;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.HostChange;
import dev.fence4j.Notice;
import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.Boundary;
import dev.fence4j.internal.boundary.BoundarySpec;
import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.ResolvedCommand;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.boundary.WrapperSetup;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.process.CommandReport;
import dev.fence4j.internal.process.CommandSocket;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.SpawnedCommand;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Sets up and starts a session's commands: in its server, or else each in a wrapper of its own. */
record CommandStarter(
    SelectedBackend backend,
    Boundary boundary,
    WrapperSetup sessionSetup,
    Optional<SessionServer> server,
    SessionCommands commands,
    HostEditor hosts,
    Threads threads,
    IntFunction<Optional<IOException>> causeOfExit) {
  private static final String NO_DIRECTORY = "cannot enter ";
  private static final String NO_PROCESS = "Resource temporarily unavailable";

  ActiveLaunch wrap(CommandSpec command, Consumer<Event> listener) throws FenceException {
    ActiveLaunch launch = prepare(command, listener, false);
    launch.command().delivered.complete(true);
    launch.command().begin(() -> {}, () -> {});
    return launch;
  }

  Launches.Started start(CommandSpec command, boolean capture, Consumer<Event> listener)
      throws FenceException {
    // A caller of start gets a process handle where the command is on this machine.
    boolean direct =
        server.isPresent()
            && (capture || server.get().remote.isPresent())
            && CommandSocket.canStart(command);
    return Launches.withInput(
        command,
        input -> {
          ActiveLaunch launch = prepare(command, listener, direct);
          Process process = run(launch);
          launch.command().begin(() -> {}, () -> {});
          launch.command().explainExitWith(causeOfExit);
          return new Launches.Started(
              launch, new SpawnedCommand(process, launch.command(), input, capture, launch::scan));
        });
  }

  private Process run(ActiveLaunch launch) throws FenceException {
    LaunchPlan plan = launch.plan();
    Path directory = plan.request.directory();
    try {
      return launch.start(server.isPresent() ? directory.getRoot() : directory);
    } catch (FenceException e) {
      if (e.problem().contains(NO_PROCESS) && plan.request.limits().processes().isPresent()) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "The session has as many processes as its limit allows, so the command did not start.",
            "Stop one of its commands, or open a session with a higher limitProcesses.",
            e);
      } else if (!e.problem().contains(NO_DIRECTORY)) {
        throw e;
      }
      throw new FenceException(
          FenceException.BAD_PATH,
          "The working directory "
              + Text.quoted(directory)
              + " is not a folder that the session shows.",
          "Create it, or grant it in the policy of a new session, or give another with"
              + " withDirectory.",
          e);
    }
  }

  private ActiveLaunch prepare(CommandSpec command, Consumer<Event> listener, boolean direct)
      throws FenceException {
    if (command.terminal()) {
      backend.require(Guarantee.TERMINAL, "withTerminal");
    }
    BoundarySpec spec = backend.spec();
    Instant started = Instant.now();
    Path folder = spec.context().state().nextFolder();
    String id = spec.context().state().launchId(folder);
    EventLog log = boundary.newLog(folder, listener);
    WrapperSetup setup = new WrapperSetup(spec, folder, log);
    CleanUp cleanUp = new CleanUp(id, setup, log);
    return ActiveLaunch.orUndo(
        spec,
        cleanUp,
        () -> {
          if (!direct) {
            setup.makeFolder(folder);
          }
          LaunchPlan plan;
          if (server.isPresent()) {
            log.follow(boundary.log);
            plan = boundary.join(ResolvedCommand.toJoin(command), server.get().joiner, folder);
          } else {
            plan =
                boundary.render(
                    ResolvedCommand.of(spec.context(), command), Purpose.SESSION_COMMAND, folder);
            setup.guardRepositories(plan, threads);
          }
          CommandReport report = commands.expect(plan, log);
          Optional<CommandSocket.Connection> connection =
              direct
                  ? Optional.of(setup.connect(plan, server.orElseThrow().socket, command))
                  : Optional.empty();
          Control control = connection.isPresent() ? connection.get().control : setup.prepare(plan);
          RunningCommand running =
              new RunningCommand(id, command, control, threads, cleanUp, report);
          running.readReports(spec.policy().limits(), log::event);
          running.waitLongerWhile(sessionSetup::isReturningFiles);
          commands.add(id, running);
          return new ActiveLaunch(
              plan,
              log,
              running,
              started,
              () -> cleanUp.notices,
              () -> cleanUp.hostChanges,
              connection);
        });
  }

  /** Cleans up after one command, and keeps what its outcome needs of the session. */
  private final class CleanUp implements RunningCommand.Owner {
    private final String id;
    private final WrapperSetup setup;
    private final EventLog log;
    volatile List<Notice> notices = List.of();
    volatile List<HostChange> hostChanges = List.of();

    CleanUp(String id, WrapperSetup setup, EventLog log) {
      this.id = id;
      this.setup = setup;
      this.log = log;
    }

    @Override
    public List<IOException> cleanUp(boolean treeEnded) {
      List<IOException> failures = new ArrayList<>(setup.close(treeEnded));
      Steps steps = new Steps(id);
      server.ifPresent(
          running ->
              steps.add(
                  "disarm the workspaces' repositories",
                  () -> sessionSetup.checkRepositories(running::runsGit)));
      server
          .flatMap(running -> running.remote)
          .ifPresent(remote -> steps.add("return the files", () -> remote.checkFailures(id)));
      failures.addAll(steps.run());
      server.ifPresent(running -> running.reports.catchUp());
      log.catchUp();
      notices = (server.isPresent() ? sessionSetup : setup).takeNotices(log);
      hostChanges = hosts.changes();
      commands.remove(id);
      return failures;
    }
  }
}

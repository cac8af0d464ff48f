package dev.fence4j.internal.boundary;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.HostChange;
import dev.fence4j.Notice;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.process.CommandSocket;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.SpawnedCommand;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.internal.util.Log;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A command that has been set up, in a boundary of its own or in a session's.
 *
 * @param notices whole once the command has been cleaned up
 * @param hostChanges its session's, from the opening until the command's end
 * @param connection to a command server that has the command already, so that nothing is spawned
 */
public record ActiveLaunch(
    LaunchPlan plan,
    EventLog log,
    RunningCommand command,
    Instant started,
    Supplier<List<Notice>> notices,
    Supplier<List<HostChange>> hostChanges,
    Optional<CommandSocket.Connection> connection) {
  /** Sets up a boundary that is cleaned up when the command ends, or undoes that and throws. */
  static ActiveLaunch prepare(
      SelectedBackend backend,
      ResolvedCommand command,
      Consumer<Event> listener,
      Threads threads,
      boolean isSpawnedByUs)
      throws FenceException {
    Instant started = Instant.now();
    BoundarySpec spec = backend.spec();
    Boundary boundary = new Boundary(backend, listener, Optional.empty());
    WrapperSetup setup = new WrapperSetup(spec, spec.folder(), boundary.log);
    List<Notice> notices = new CopyOnWriteArrayList<>();
    RunningCommand.Owner owner =
        treeEnded -> {
          List<IOException> failures = boundary.close(setup, treeEnded);
          notices.addAll(setup.takeNotices(boundary.log));
          return failures;
        };
    return orUndo(
        spec,
        owner,
        () -> {
          boundary.open();
          LaunchPlan plan = boundary.render(command, Purpose.LAUNCH, spec.folder());
          setup.guardRepositories(plan, threads);
          Optional<RemoteServer> server =
              RemoteServer.of(plan.wrapping)
                  .filter(remote -> isSpawnedByUs && CommandSocket.canStart(command.spec()));
          Optional<CommandSocket.Connection> connection =
              server.isPresent()
                  ? Optional.of(
                      setup.connect(plan, new CommandSocket(server.get().socket()), command.spec()))
                  : Optional.empty();
          Control control = connection.isPresent() ? connection.get().control : setup.prepare(plan);
          RunningCommand running =
              new RunningCommand(spec.id(), command.spec(), control, threads, owner);
          running.waitLongerWhile(setup::isReturningFiles);
          running.readReports(spec.policy().limits(), boundary.log::event);
          return new ActiveLaunch(
              plan,
              boundary.log,
              running,
              started,
              () -> List.copyOf(notices),
              List::of,
              connection);
        });
  }

  /** Returns once the command runs. Otherwise it cleans up and throws. */
  public Process start(Path wrappersDirectory) throws FenceException {
    return connection.isPresent()
        ? SpawnedCommand.awaitStart(command, plan.wrapping, connection::get)
        : SpawnedCommand.spawn(command, plan.wrapping, wrappersDirectory);
  }

  /** Some steps of a set-up. */
  public interface Setup<T> {
    T run() throws IOException;
  }

  /** Runs the steps. If they fail in any way, the owner cleans up. */
  public static <T> T orUndo(BoundarySpec spec, RunningCommand.Owner owner, Setup<T> setup)
      throws FenceException {
    boolean done = false;
    try {
      T result = setup.run();
      done = true;
      return result;
    } catch (IOException e) {
      throw StateFiles.unusable(spec.folder(), e);
    } finally {
      if (!done) {
        owner.cleanUp(true).forEach(e -> Log.warn("Clean-up failed: " + e));
      }
    }
  }

  /** Records the refusals in some lines of the child's output. */
  public void scan(String lines) {
    try {
      plan.scan(lines, log);
    } catch (RuntimeException e) {
      // The child's output must keep flowing, whatever a backend makes of it.
      Log.warn("Could not read refusals from output: " + e);
    }
  }
}

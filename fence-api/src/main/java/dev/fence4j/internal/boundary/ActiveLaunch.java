package dev.fence4j.internal.boundary;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Notice;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A boundary with one command, which is cleaned up when that command ends. */
public record ActiveLaunch(
    LaunchPlan plan,
    EventLog log,
    RunningCommand command,
    Instant started,
    Supplier<List<Notice>> notices) {
  /** Sets the launch up, or undoes what it had done and throws. */
  static ActiveLaunch prepare(
      SelectedBackend backend, ResolvedCommand command, Consumer<Event> listener, Threads threads)
      throws FenceException {
    Instant started = Instant.now();
    BoundarySpec spec = backend.spec();
    Boundary boundary = new Boundary(backend, listener);
    Boundary.Prepared prepared = null;
    try {
      boundary.open();
      prepared = boundary.prepare(command, threads);
    } catch (IOException e) {
      throw StateFiles.unusable(spec.folder(), e);
    } finally {
      if (prepared == null) {
        boundary.close(true).forEach(e -> Log.warn("Clean-up failed: " + e));
      }
    }
    Steps own = prepared.cleanUp();
    RunningCommand.Owner owner =
        treeEnded -> {
          List<IOException> failures = new ArrayList<>(own.run());
          failures.addAll(boundary.close(treeEnded));
          return failures;
        };
    return new ActiveLaunch(
        prepared.plan(),
        boundary.log,
        new RunningCommand(spec.id(), command.spec(), prepared.control(), threads, owner),
        started,
        boundary::notices);
  }

  /** Records the refusals in some lines of the child's output. */
  void scan(String lines) {
    try {
      plan.scan(lines, log);
    } catch (RuntimeException e) {
      // The child's output must keep flowing, whatever a backend makes of it.
      Log.warn("Could not read refusals from output: " + e);
    }
  }
}

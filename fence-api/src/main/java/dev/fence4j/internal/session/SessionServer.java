package dev.fence4j.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.process.CommandSocket;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.SpawnedCommand;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.spi.Wrapping.CommandServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.ClosedSelectorException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The wrapper that keeps a session's one boundary, with the launcher's command server in it. */
final class SessionServer {
  private static final int MAX_REASON = 1_024;

  final CommandServer joiner;
  final CommandSocket socket;
  final Control control;
  final SessionReports reports;
  private final PortSocket questions;
  final Optional<RemoteServer> remote;

  /** Null for a remote server. */
  private final @Nullable Process wrapper;

  /** Returns once it serves. Otherwise {@code owner} has cleaned up. */
  SessionServer(
      LaunchPlan plan,
      CommandSpec spec,
      Control control,
      SessionReports reports,
      Threads threads,
      RunningCommand.Owner owner)
      throws FenceException {
    this.control = control;
    this.reports = reports;
    joiner = plan.wrapping.commandServer().orElseThrow();
    questions = new PortSocket(plan.wrapping.portSocket().orElseThrow());
    socket = new CommandSocket(joiner.socket());
    remote = RemoteServer.of(plan.wrapping);
    if (remote.isPresent()) {
      wrapper = null;
      ActiveLaunch.orUndo(
          plan.backend.spec(),
          owner,
          () -> {
            remote.get().connect();
            return true;
          });
    } else {
      RunningCommand starting =
          new RunningCommand(plan.request.launchId(), spec, control, threads, owner);
      wrapper = SpawnedCommand.spawn(starting, plan.wrapping, plan.request.directory());
    }
  }

  /**
   * Blocks until the boundary has gone, and returns what the launcher said about that, if anything.
   */
  String awaitEnd() {
    try {
      if (wrapper == null) {
        control.awaitEnd(CommandSpec.FOREVER);
        return "";
      }
      wrapper.getOutputStream().close();
      control.awaitCommand(wrapper);
      InputStream output = wrapper.getInputStream();
      return new String(output.readNBytes(Math.min(output.available(), MAX_REASON)), UTF_8).strip();
    } catch (IOException | ClosedSelectorException e) {
      return e.toString();
    } finally {
      reports.end();
    }
  }

  boolean runsGit() {
    return questions.runs("git");
  }

  /** The kernel takes the namespaces down only after the tree has ended. */
  void awaitWrapper() {
    if (wrapper != null) {
      Waits.uninterruptibly(wrapper::waitFor);
    }
  }
}

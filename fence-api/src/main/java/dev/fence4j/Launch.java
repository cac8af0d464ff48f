package dev.fence4j;

import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.process.Capture;
import dev.fence4j.internal.util.Steps;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A launch that is ready for a spawner other than Fence, such as a pty library or an MCP client.
 * Spawn {@link #argv} once, and close the launch when done with it.
 *
 * <p>The argv is self-sufficient: it clears the environment and sets the directory itself. The
 * spawner connects the streams, and the command's timeout counts from {@link Sandbox#wrap}.
 */
public final class Launch implements Closeable {
  private final ActiveLaunch live;
  private final Plan plan;

  Launch(ActiveLaunch live) {
    this.live = live;
    plan = new Plan(live.plan());
  }

  /** What to spawn, once. The first word is an absolute path. */
  public List<String> argv() {
    return live.plan().wrapping.argv();
  }

  /** The wrapper's own variables. The child's are applied inside the boundary and are not here. */
  public Map<String, String> environment() {
    return live.plan().wrapping.environment();
  }

  /** The child's working directory. The spawner need not set it. */
  public Path directory() {
    return plan.directory();
  }

  /** What will run. */
  public Plan plan() {
    return plan;
  }

  /** The refusals so far. Fence does not see the output; pass that to {@link Plan#refusalsIn}. */
  public List<Event> refusals() {
    live.command().takeReports();
    return live.log().refusals();
  }

  /** As {@link Outcome#activity}, so far. */
  public List<Event> activity() {
    return live.log().activity();
  }

  /** As {@link Outcome#watching}, so far. */
  public Watching watching() {
    return live.log().watching();
  }

  /** Whether the command's timeout has stopped it. */
  public boolean timedOut() {
    return live.command().timedOut();
  }

  /**
   * Ends the launch as {@link #close} does, and gives its outcome, with no output.
   *
   * @param exitCode the status that the spawner saw
   */
  public Outcome finish(int exitCode) {
    live.command().stop();
    live.command().finish();
    return new Outcome(exitCode, new Capture(0, 0), new Capture(0, 0), live);
  }

  /**
   * Stops the command if it still runs (TERM, the grace period, then the kill), and cleans up. With
   * a backend that has no control socket, ending the process is left to the spawner.
   *
   * @throws IOException if a clean-up step failed; all were tried
   */
  @Override
  public void close() throws IOException {
    live.command().stop();
    live.command().finish();
    Steps.throwIfAny(live.command().failures());
  }
}

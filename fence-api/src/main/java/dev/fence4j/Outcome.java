package dev.fence4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** How a launch ended. Immutable. */
public final class Outcome {
  private final int exitCode;
  private final boolean timedOut;
  private final Capture stdout;
  private final Capture stderr;
  private final List<Event> refusals;
  private final boolean refusalsTruncated;
  private final Plan plan;
  private final List<IOException> cleanupFailures;

  Outcome(int exitCode, Capture stdout, Capture stderr, LiveLaunch launch) {
    this.exitCode = exitCode;
    this.stdout = stdout;
    this.stderr = stderr;
    timedOut = launch.timedOut();
    refusals = launch.refusals().list();
    refusalsTruncated = launch.refusals().truncated();
    plan = launch.plan();
    cleanupFailures = launch.cleanupFailures();
  }

  /** The command's own status: 128+n after signal n, 127 if not found, 126 if it cannot run. */
  public int exitCode() {
    return exitCode;
  }

  /** Whether the timeout stopped it. A TERM handler may still have exited with 0. */
  public boolean timedOut() {
    return timedOut;
  }

  /** What {@code run} captured, as UTF-8. Empty when the stream went elsewhere. */
  public String stdout() {
    return stdout.toString(UTF_8);
  }

  public String stderr() {
    return stderr.toString(UTF_8);
  }

  public byte[] stdoutBytes() {
    return stdout.toByteArray();
  }

  public byte[] stderrBytes() {
    return stderr.toByteArray();
  }

  /** Whether the child wrote more than {@link Command#withCaptureLimit} keeps. */
  public boolean stdoutTruncated() {
    return stdout.truncated();
  }

  public boolean stderrTruncated() {
    return stderr.truncated();
  }

  /**
   * Each distinct refusal, in the order seen, up to 1,000 from each source. An empty list does not
   * show that nothing was refused: a child need not print its failures.
   */
  public List<Event> refusals() {
    return refusals;
  }

  public boolean refusalsTruncated() {
    return refusalsTruncated;
  }

  /** What ran, with any gaps that were tolerated. */
  public Plan plan() {
    return plan;
  }

  /** The clean-up steps that failed. Every step is tried. */
  public List<IOException> cleanupFailures() {
    return cleanupFailures;
  }

  @Override
  public String toString() {
    return "Outcome[exit " + exitCode + (timedOut ? ", timed out" : "") + ", " + refusals + "]";
  }
}

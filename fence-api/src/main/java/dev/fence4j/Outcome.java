package dev.fence4j;

import dev.fence4j.internal.advice.Adviser;
import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.process.Capture;
import dev.fence4j.internal.process.CommandReport;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a launch ended. Immutable. */
public final class Outcome {
  private final int exitCode;
  private final boolean timedOut;
  private final Ending ending;
  private final ResourceUsage usage;
  private final Capture stdout;
  private final Capture stderr;
  private final List<Event> refusals;
  private final boolean refusalsTruncated;
  private final EventLog log;
  private final Plan plan;
  private final Instant started;
  private final Instant ended;
  private final List<IOException> failures;
  private final List<Notice> notices;
  private final List<HostChange> hostChanges;
  private volatile Adviser.@Nullable Findings findings;

  /** Call it once the command has ended. */
  Outcome(Launches.Started ended) {
    this(
        ended.process().wrapper.exitValue(),
        ended.process().streams.capturedStdout,
        ended.process().streams.capturedStderr,
        ended.launch());
  }

  Outcome(int exitCode, Capture stdout, Capture stderr, ActiveLaunch launch) {
    this.exitCode = exitCode;
    this.stdout = stdout;
    this.stderr = stderr;
    timedOut = launch.command().timedOut();
    ending = launch.command().ending(exitCode);
    CommandReport report = launch.command().report;
    usage = ResourceUsage.of(report.cpuTime(), report.peakMemory());
    log = launch.log();
    refusals = log.refusals();
    refusalsTruncated = log.refusalsTruncated();
    plan = new Plan(launch.plan());
    started = launch.started();
    ended = launch.command().ended();
    failures = launch.command().failures();
    hostChanges = launch.hostChanges().get();
    notices = launch.notices().get();
  }

  /** The command's own status: 128+n after signal n, 127 if not found, 126 if it cannot run. */
  public int exitCode() {
    return exitCode;
  }

  /** Whether the timeout stopped it. A TERM handler may still have exited with 0. */
  public boolean timedOut() {
    return timedOut;
  }

  /** Why the command ended, which tells a limit's kill from any other status of 137. */
  public Ending ending() {
    return ending;
  }

  /** The processor time and the peak memory of the command and its descendants. */
  public ResourceUsage usage() {
    return usage;
  }

  /** When the set-up began, after any trial. */
  public Instant started() {
    return started;
  }

  /** When the tree had ended and been cleaned up. */
  public Instant ended() {
    return ended;
  }

  /** What {@code run} captured, as UTF-8. Empty when the stream went elsewhere. */
  public String stdout() {
    return stdout.text();
  }

  /** As {@link #stdout}, for standard error. */
  public String stderr() {
    return stderr.text();
  }

  /** A copy of the bytes behind {@link #stdout}, with nothing between a head and a tail. */
  public byte[] stdoutBytes() {
    return stdout.toByteArray();
  }

  /** A copy of the bytes behind {@link #stderr}. */
  public byte[] stderrBytes() {
    return stderr.toByteArray();
  }

  /** Whether the child wrote more than {@link Command#withCaptureLimit} keeps. */
  public boolean stdoutTruncated() {
    return stdout.truncated();
  }

  /** As {@link #stdoutTruncated}, for standard error. */
  public boolean stderrTruncated() {
    return stderr.truncated();
  }

  /**
   * Each distinct refusal, in the order seen, up to 1,000 from each source. An empty list shows
   * that nothing was refused only as far as {@link #watching} goes.
   */
  public List<Event> refusals() {
    return refusals;
  }

  /**
   * The refusals grouped by cause, each with the narrowest safe way to allow it, less the {@link
   * #harmlessRefusals}. The first call looks at the files as they are then.
   */
  public List<Advice> advice() {
    return Advice.of(findings().explanations());
  }

  /** Those of the {@link #refusals} that tools try and do without. They are in no advice. */
  public List<Event> harmlessRefusals() {
    return findings().harmless();
  }

  private Adviser.Findings findings() {
    Adviser.Findings known = findings;
    if (known == null) {
      known = plan.plan.explain(refusals, exitCode == 0 && !timedOut);
      findings = known;
    }
    return known;
  }

  /** Whether there were more distinct refusals than {@link #refusals} keeps. */
  public boolean refusalsTruncated() {
    return refusalsTruncated;
  }

  /** Whether the operating system reported accesses, so that the child could not silence them. */
  public Watching watching() {
    return log.watching();
  }

  /**
   * Under {@link Mode#MONITOR}, each distinct access in the order seen, up to 20,000 from each
   * source with each verdict. Otherwise empty.
   */
  public List<Event> activity() {
    return log.activity();
  }

  /** Whether there were more distinct accesses than {@link #activity} keeps. */
  public boolean activityTruncated() {
    return log.activityTruncated();
  }

  /**
   * The smallest sensible policy for what this run did. It looks at the files as they are now.
   *
   * @throws IllegalStateException unless the run was under {@link Mode#MONITOR}
   */
  public Suggestion suggestion() {
    return new Suggestion(
        log.suggest(plan.plan.circumstances(exitCode == 0), plan.check().guarantees()));
  }

  /** What ran, with any gaps that were tolerated. */
  public Plan plan() {
    return plan;
  }

  /**
   * What failed around the command, which the exit code need not show: reading its {@link Input},
   * writing to its {@link Output}, an engine's start of its container, its session's boundary, or a
   * step of the clean-up, all of which were tried. Take the command's output for whole only if this
   * is empty.
   */
  public List<IOException> failures() {
    return failures;
  }

  /**
   * What Fence did or found in the workspaces' repositories, such as a file that a checkout left
   * out or a hook that was moved aside. Show these to the user.
   */
  public List<Notice> notices() {
    return notices;
  }

  /** The changes to its session's host rules, from the opening until this command's end. */
  public List<HostChange> hostChanges() {
    return hostChanges;
  }

  @Override
  public String toString() {
    String why = timedOut ? ", timed out" : ending.equals(Ending.EXITED) ? "" : ", " + ending;
    return "Outcome[exit "
        + exitCode
        + why
        + ", "
        + refusals
        + (notices.isEmpty() ? "" : ", " + notices)
        + "]";
  }
}

package dev.fence4j.internal.process;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.ResourceLimits;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * A command from its set-up to its end: the timeout, the ordered stop, and the moment at which it
 * is safe to clean up. It does not need the process, which another spawner may hold.
 */
public final class RunningCommand {
  /** A killed process can still be held up in the kernel, for example by a slow disk. */
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(30);

  /** What the command runs in. */
  public interface Owner {
    /**
     * Cleans up after the command, and returns the failures.
     *
     * @param treeEnded if false, some of its processes may still be running
     */
    List<IOException> cleanUp(boolean treeEnded);
  }

  /** Completes once the host's handle shows the command as ended, its output included. */
  public final CompletableFuture<Boolean> delivered = new CompletableFuture<>();

  /** Completes once {@link #finish} has tried to clean up. */
  public final CompletableFuture<Boolean> cleanedUp = new CompletableFuture<>();

  /** Whole once the command has been cleaned up. */
  public final CommandReport report;

  final String id;
  final CommandSpec spec;
  private final Stoppable control;
  final Threads threads;
  private final Owner owner;
  private final AtomicBoolean stopping = new AtomicBoolean();
  private final List<Future<?>> timers = new CopyOnWriteArrayList<>();
  private final List<IOException> failures = new CopyOnWriteArrayList<>();
  private Runnable whenClean = () -> {};
  private volatile IntFunction<Optional<IOException>> causeOfExit = exitCode -> Optional.empty();
  private volatile BooleanSupplier isEndingSlowly = () -> false;
  private volatile boolean timedOut;
  private volatile boolean stopped;
  private volatile boolean finished;
  private volatile boolean clean;
  private volatile Instant ended = Instant.MIN;

  public RunningCommand(
      String id, CommandSpec spec, Stoppable control, Threads threads, Owner owner) {
    this(id, spec, control, threads, owner, new CommandReport());
  }

  /** For a session's command, of which its boundary may have reported already. */
  public RunningCommand(
      String id,
      CommandSpec spec,
      Stoppable control,
      Threads threads,
      Owner owner,
      CommandReport report) {
    this.report = report;
    this.id = id;
    this.spec = spec;
    this.control = control;
    this.threads = threads;
    this.owner = owner;
  }

  /**
   * Must not be called for a session, which has no wrapper's control but only a {@link Stoppable}.
   */
  Control control() {
    return (Control) control;
  }

  /** When {@link #finish} had cleaned up. */
  public Instant ended() {
    return ended;
  }

  /** Whether its processes have ended and it has been cleaned up. */
  public boolean isClean() {
    return clean;
  }

  public boolean timedOut() {
    return timedOut;
  }

  /** Has the wrapper's reports go to {@link #report}, and its refusals to {@code events}. */
  public void readReports(ResourceLimits limits, Consumer<Event> events) {
    control().reportTo(report.reader(limits, events));
  }

  /** Takes in what the wrapper has reported, for a command that no thread is waiting for. */
  public void takeReports() {
    control().takeReports();
  }

  public Ending ending(int exitCode) {
    return report.ending(exitCode, timedOut, stopped);
  }

  public List<IOException> failures() {
    return List.copyOf(failures);
  }

  /** The function names a failure around the command, given its exit code. */
  public void explainExitWith(IntFunction<Optional<IOException>> cause) {
    causeOfExit = cause;
  }

  /** For an end that takes long and is not stuck, such as one that waits for files to come back. */
  public void waitLongerWhile(BooleanSupplier condition) {
    isEndingSlowly = condition;
  }

  void exited(int exitCode) {
    causeOfExit.apply(exitCode).ifPresent(failures::add);
  }

  /** Records lost input or output, which the exit code need not show. */
  void streamFailed(String problem, Throwable cause) {
    failures.add(new IOException(problem + ": " + Text.printable(cause.toString()), cause));
  }

  /**
   * Starts the timeout and runs {@code onStart}. {@code onEnd} runs after the clean-up, never
   * before {@code onStart} has returned, and not at all if the processes cannot be ended.
   */
  public synchronized void begin(Runnable onStart, Runnable onEnd) {
    spec.timeout().ifPresent(limit -> timers.add(threads.after(limit, this::timeOut)));
    whenClean = onEnd;
    onStart.run();
  }

  private void timeOut() {
    timedOut = !finished && !stopping.get() && isRunning();
    stop();
  }

  private boolean isRunning() {
    try {
      // On another machine a command is reaped some time before its files are back.
      return !control.awaitEnd(Duration.ZERO) && !report.isReaped();
    } catch (IOException e) {
      return true;
    }
  }

  /**
   * Records a stop as the reason for the end, unless the command has ended already. A session
   * reports no such reason.
   */
  private void noteStop() {
    if (control instanceof Control wrapper) {
      wrapper.takeReports();
      stopped = stopped || isRunning();
    }
  }

  /** Sends TERM now, and kills the tree once the grace period is over. */
  public void stop() {
    if (!finished && !stopping.getAndSet(true)) {
      Log.debug(id, timedOut ? "timed out: sending TERM" : "stopped: sending TERM");
      noteStop();
      control.terminate();
      timers.add(threads.after(spec.grace(), this::kill));
    }
  }

  public void kill() {
    if (!finished) {
      Log.debug(id, "killing the process tree");
      stopping.set(true);
      noteStop();
      control.kill();
    }
  }

  /** Waits for a tree that has ended or is being stopped, then cleans up. Runs once. */
  public synchronized void finish() {
    if (finished) {
      return;
    }
    boolean treeEnded = awaitTree();
    try {
      failures.addAll(owner.cleanUp(treeEnded));
    } finally {
      ended = Instant.now();
      finished = true;
      timers.forEach(timer -> timer.cancel(false));
    }
    if (treeEnded) {
      clean = true;
      whenClean.run();
    }
    cleanedUp.complete(treeEnded);
  }

  private boolean awaitTree() {
    try {
      while (!control.awaitEnd(spec.grace().plus(KILL_TIMEOUT))) {
        if (!isEndingSlowly.getAsBoolean()) {
          throw new IOException("The launch's processes did not end");
        }
      }
      Log.debug(id, "the process tree has ended");
      return true;
    } catch (IOException e) {
      Log.debug(id, "the process tree may not have ended:", e);
      failures.add(e);
      return false;
    }
  }
}

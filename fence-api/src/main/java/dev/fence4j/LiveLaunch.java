package dev.fence4j;

import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** A prepared launch from its start to its end: the timeout, the ordered stop and the clean-up. */
final class LiveLaunch {
  /** A killed process can still be held up in the kernel, by a slow disk for one. */
  private static final Duration KILL_PATIENCE = Duration.ofSeconds(30);

  private final Setup setup;
  private final Threads threads;
  private final Consumer<LiveLaunch> whenClean;
  private final AtomicBoolean stopping = new AtomicBoolean();
  private final List<Future<?>> timers = new CopyOnWriteArrayList<>();
  private final List<IOException> failures = new CopyOnWriteArrayList<>();
  private volatile boolean timedOut;
  private volatile boolean finished;
  private volatile Instant ended = Instant.MIN;

  LiveLaunch(Setup setup, Threads threads, Consumer<LiveLaunch> whenClean) {
    this.setup = setup;
    this.threads = threads;
    this.whenClean = whenClean;
  }

  Plan plan() {
    return setup.plan();
  }

  Wrapping wrapping() {
    return setup.wrapping();
  }

  EventLog log() {
    return setup.log();
  }

  Instant started() {
    return setup.started;
  }

  /** Of use once {@link #finish} has returned. */
  Instant ended() {
    return ended;
  }

  boolean timedOut() {
    return timedOut;
  }

  List<IOException> failures() {
    return List.copyOf(failures);
  }

  /** Tells the host of lost input or output, which the exit code need not show. */
  void streamFailed(String problem, Throwable cause) {
    failures.add(new IOException(problem + ": " + Text.printable(cause.toString()), cause));
  }

  /** Records the refusals in some lines of the child's output. */
  void scan(String lines) {
    try {
      plan().scan(lines).forEach(log()::event);
    } catch (RuntimeException e) {
      // The child's output must keep flowing, whatever a backend makes of it.
      Log.warn("Could not read refusals from output: " + e);
    }
  }

  void startTimeout() {
    setup.command().timeout().ifPresent(limit -> timers.add(threads.after(limit, this::timeOut)));
  }

  private void timeOut() {
    try {
      timedOut = !finished && !stopping.get() && !setup.control().awaitEnd(Duration.ZERO);
    } catch (IOException e) {
      timedOut = true;
    }
    stop();
  }

  void awaitCommand(Process wrapper) {
    setup.control().awaitCommand(wrapper);
  }

  /** TERM now, and the kill once the grace period is over. */
  void stop() {
    if (!finished && !stopping.getAndSet(true)) {
      setup.control().terminate();
      timers.add(threads.after(grace(), this::kill));
    }
  }

  void kill() {
    if (!finished) {
      stopping.set(true);
      setup.control().kill();
    }
  }

  /** Waits for a tree that has ended or is being stopped, then cleans up. Runs once. */
  synchronized void finish() {
    if (finished) {
      return;
    }
    try {
      if (!setup.control().awaitEnd(grace().plus(KILL_PATIENCE))) {
        throw new IOException("The launch's processes did not end");
      }
      failures.addAll(setup.undo());
      whenClean.accept(this);
    } catch (IOException e) {
      // Removing a placeholder now would lift a deny from a child that is still there.
      failures.addAll(setup.abandon(e));
    } finally {
      ended = Instant.now();
      finished = true;
      timers.forEach(timer -> timer.cancel(false));
    }
  }

  private Duration grace() {
    return setup.command().settings().grace;
  }
}

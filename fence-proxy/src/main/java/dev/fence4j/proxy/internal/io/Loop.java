package dev.fence4j.proxy.internal.io;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that serves every proxy in the JVM. It starts with the first, ends just after the
 * last, and survives any error in between.
 *
 * <p>It is not one of Netty's event loops, which end for good on an {@link Error}, and which load
 * classes to shut down, when a host may already have closed the class loader.
 */
public final class Loop {
  /** Launches that follow each other closely share one thread. */
  private static final long IDLE_NANOS = MILLISECONDS.toNanos(100);

  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(10);

  private static volatile @Nullable Loop current;

  /** A task that waits for its time. Cancel it on the loop. */
  final class Timer implements Comparable<Timer> {
    private final long number = timersMade++;
    private final long due;
    private final Runnable task;

    private Timer(long due, Runnable task) {
      this.due = due;
      this.task = task;
    }

    void cancel() {
      timers.remove(this);
    }

    @Override
    public int compareTo(Timer other) {
      return due == other.due ? Long.compare(number, other.number) : Long.signum(due - other.due);
    }
  }

  private final Selector selector = Selector.open();
  private final Thread thread = Daemons.named("fence-proxy").newThread(this::run);
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final NavigableSet<Timer> timers = new TreeSet<>();
  private long timersMade;
  private @Nullable Timer idle;
  private int users;

  private Loop() throws IOException {}

  /** Keeps the loop running until the matching {@link #release}. */
  static synchronized void retain() throws IOException {
    Loop loop = current;
    if (loop == null) {
      loop = new Loop();
      try {
        loop.thread.start();
      } catch (OutOfMemoryError noThread) {
        loop.selector.close();
        throw noThread;
      }
      current = loop;
    }
    loop.users++;
  }

  /** Call it on the loop. */
  static synchronized void release() {
    Loop loop = requireNonNull(current);
    if (--loop.users == 0) {
      if (loop.idle != null) {
        loop.idle.cancel();
      }
      loop.idle = after(IDLE_NANOS, Loop::endIfUnused);
    }
  }

  private static synchronized void endIfUnused() {
    Loop loop = requireNonNull(current);
    if (loop.users == 0) {
      current = null;
      try {
        loop.selector.close();
      } catch (IOException e) {
        Log.debug("proxy: could not close the selector:", e);
      }
    }
  }

  /** Drops the task if no proxy is open, as when a decider answers after its proxy has closed. */
  public static void execute(Runnable task) {
    Loop loop = current;
    if (loop != null) {
      loop.tasks.add(task);
      loop.selector.wakeup();
    }
  }

  /** Runs {@code task} no sooner than the next selection. Call it on the loop. */
  static Timer after(long nanos, Runnable task) {
    Loop loop = requireNonNull(current);
    Timer timer = loop.new Timer(System.nanoTime() + nanos, task);
    loop.timers.add(timer);
    return timer;
  }

  public static boolean isCurrentThread() {
    Loop loop = current;
    return loop != null && loop.thread.equals(Thread.currentThread());
  }

  /** Passes the channel's ready operations to {@code onReady}. Call it on the loop. */
  static SelectionKey register(SelectableChannel channel, IntConsumer onReady)
      throws ClosedChannelException {
    return channel.register(requireNonNull(current).selector, 0, onReady);
  }

  private void run() {
    while (selector.isOpen()) {
      try {
        turn();
      } catch (IOException | RuntimeException | Error e) {
        // The host may be out of memory for a moment. What is still to do stays queued or ready.
        LockSupport.parkNanos(PAUSE_NANOS);
        warn("The proxy's thread goes on after an error", e);
      }
    }
  }

  private void turn() throws IOException {
    // An interrupt, as from a host's listener, would make every selection return at once.
    Thread.interrupted();
    if (!tasks.isEmpty() || isTimerDue()) {
      selector.selectNow(Loop::dispatch);
    } else if (timers.isEmpty()) {
      selector.select(Loop::dispatch);
    } else {
      long millis = NANOSECONDS.toMillis(timers.first().due - System.nanoTime());
      selector.select(Loop::dispatch, Math.max(millis, 0) + 1);
    }
    while (isTimerDue()) {
      requireNonNull(timers.pollFirst()).task.run();
    }
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  private boolean isTimerDue() {
    return !timers.isEmpty() && timers.first().due - System.nanoTime() <= 0;
  }

  private static void dispatch(SelectionKey key) {
    if (key.isValid()) {
      ((IntConsumer) key.attachment()).accept(key.readyOps());
    }
  }

  /** Logs and never throws, because a logger can fail too when memory or descriptors run out. */
  static void warn(String message, Throwable error) {
    try {
      Log.warn(message, error);
    } catch (RuntimeException | Error unlogged) {
      // There is nowhere else to say it.
    }
  }
}

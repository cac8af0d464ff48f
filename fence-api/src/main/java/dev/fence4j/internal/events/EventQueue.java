package dev.fence4j.internal.events;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Carries calls to a listener of the host's, which can neither block a launch nor fail it. */
public final class EventQueue {
  static final int CAPACITY = 4_096;
  private static final long DRAIN_SECONDS = 2;

  private final AtomicLong dropped;
  private final AtomicBoolean warned = new AtomicBoolean();
  private final ThreadPoolExecutor delivery;
  private volatile @Nullable Thread thread;

  /** It has a thread only while calls are coming. */
  public EventQueue(AtomicLong dropped) {
    this.dropped = dropped;
    delivery =
        new ThreadPoolExecutor(
            1,
            1,
            DRAIN_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(2 * CAPACITY),
            Daemons.named("fence-events"),
            (call, full) -> dropped.incrementAndGet());
    delivery.allowCoreThreadTimeOut(true);
  }

  /** Events fill only half of the queue, so that a flood of them loses no start or end. */
  public void addEvent(Runnable call) {
    if (delivery.getQueue().size() < CAPACITY) {
      add(call);
    } else {
      dropped.incrementAndGet();
    }
  }

  public void add(Runnable call) {
    delivery.execute(() -> deliver(call));
  }

  private void deliver(Runnable call) {
    thread = Thread.currentThread();
    try {
      call.run();
    } catch (Throwable e) {
      // Anything uncaught would cost a new thread and a stack trace for each event of a flood.
      if (!warned.getAndSet(true)) {
        Log.warn("The event listener threw " + e + "; later failures are not logged.");
      }
    }
  }

  /** Delivers what is waiting, unless the listener takes too long. */
  public void close() {
    delivery.shutdown();
    if (!Thread.currentThread().equals(thread)) {
      Waits.uninterruptibly(() -> delivery.awaitTermination(DRAIN_SECONDS, TimeUnit.SECONDS));
      dropped.addAndGet(delivery.shutdownNow().size());
    }
  }
}

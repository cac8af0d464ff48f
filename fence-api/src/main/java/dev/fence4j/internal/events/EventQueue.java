package dev.fence4j.internal.events;

import dev.fence4j.Event;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries events to the host's listener, which can neither block a launch nor fail it. */
public final class EventQueue implements Consumer<Event> {
  static final int CAPACITY = 4_096;
  private static final long DRAIN_SECONDS = 2;

  private final @Nullable Consumer<Event> listener;
  private final AtomicLong dropped = new AtomicLong();
  private final AtomicBoolean warned = new AtomicBoolean();
  private final ThreadPoolExecutor delivery =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(CAPACITY),
          Daemons.named("fence-events"),
          (event, full) -> dropped.incrementAndGet());

  public EventQueue(@Nullable Consumer<Event> listener) {
    this.listener = listener;
  }

  @Override
  public void accept(Event event) {
    if (listener != null) {
      delivery.execute(() -> deliver(listener, event));
    }
  }

  private void deliver(Consumer<Event> to, Event event) {
    try {
      to.accept(event);
    } catch (Throwable e) {
      // Anything uncaught would cost a new thread and a stack trace for each event of a flood.
      if (!warned.getAndSet(true)) {
        Log.warn("The event listener threw " + e + "; later failures are not logged.");
      }
    }
  }

  public long dropped() {
    return dropped.get();
  }

  /** Delivers what is waiting, unless the listener takes too long. */
  public void close() {
    delivery.shutdown();
    Waits.uninterruptibly(() -> delivery.awaitTermination(DRAIN_SECONDS, TimeUnit.SECONDS));
    dropped.addAndGet(delivery.shutdownNow().size());
  }
}

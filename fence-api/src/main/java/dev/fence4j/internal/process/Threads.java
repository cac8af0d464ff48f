package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Daemons;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A sandbox's threads. They start on demand and never keep the JVM alive. */
public final class Threads implements Executor {
  /** Short, because a burst of launches leaves three idle threads for each. */
  private static final int IDLE_SECONDS = 5;

  final ExecutorService workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          Daemons.named("fence-worker"));
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1, Daemons.named("fence-timer"), new ThreadPoolExecutor.DiscardPolicy());

  public Threads() {
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public void execute(Runnable task) {
    workers.execute(task);
  }

  Future<?> after(Duration delay, Runnable task) {
    return timer.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  public void close() {
    workers.shutdown();
    timer.shutdownNow();
  }
}

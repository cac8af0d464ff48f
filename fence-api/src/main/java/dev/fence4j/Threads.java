package dev.fence4j;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A sandbox's threads. They start on demand and never keep the JVM alive. */
final class Threads {
  /** A burst of launches leaves three idle threads for each. */
  private static final int IDLE_SECONDS = 5;

  private final ExecutorService workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          named("fence-worker"));
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1, named("fence-timer"), new ThreadPoolExecutor.DiscardPolicy());

  Threads() {
    timer.setRemoveOnCancelPolicy(true);
  }

  static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  void execute(Runnable task) {
    workers.execute(task);
  }

  Future<?> after(Duration delay, Runnable task) {
    return timer.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  void close() {
    workers.shutdown();
    timer.shutdownNow();
  }
}

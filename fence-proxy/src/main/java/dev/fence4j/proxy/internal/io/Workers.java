package dev.fence4j.proxy.internal.io;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.fence4j.internal.util.Daemons;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Threads for calls that may block. Each proxy has its own, so that one launch's slow names cannot
 * starve another's; an idle proxy has none. Used only on the loop.
 */
public final class Workers implements Executor {
  public static final int MAX_THREADS = 8;

  private final String name;
  private @Nullable ThreadPoolExecutor pool;

  Workers(String name) {
    this.name = name;
  }

  @Override
  public void execute(Runnable task) {
    if (pool == null) {
      pool =
          new ThreadPoolExecutor(
              MAX_THREADS,
              MAX_THREADS,
              2,
              SECONDS,
              new LinkedBlockingQueue<>(),
              Daemons.named(name));
      pool.allowCoreThreadTimeOut(true);
    }
    pool.execute(task);
  }

  /** Drops a task that has not started, which keeps the queue within the connection limit. */
  void withdraw(Runnable task) {
    if (pool != null) {
      pool.remove(task);
    }
  }

  void close() {
    if (pool != null) {
      pool.shutdownNow();
    }
  }
}

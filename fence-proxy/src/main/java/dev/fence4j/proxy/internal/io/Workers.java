package dev.fence4j.proxy.internal.io;

import static java.util.concurrent.TimeUnit.SECONDS;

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

  /**
   * Makes a daemon that inherits neither thread-local values nor the context class loader. It
   * serves other launches too, and outlives the host's thread that started it.
   */
  static Thread newThread(String name, Runnable work) {
    Thread thread = new Thread(null, work, name, 0, /* inheritThreadLocals= */ false);
    thread.setContextClassLoader(Workers.class.getClassLoader());
    thread.setDaemon(true);
    return thread;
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
              work -> newThread(name, work));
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

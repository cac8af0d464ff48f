package dev.fence4j.linux.supervisor.kernel;

import dev.fence4j.internal.util.Daemons;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The supervisor's threads. A launch takes one, and a bounded number more while its connections
 * block. As each thread ends it unbinds {@link Libc}, unless a call is under way.
 */
public final class NativeThreads {
  private static final int IDLE_SECONDS = 5;
  private static final ThreadFactory DAEMONS = Daemons.named("fence-supervisor");
  private static final Executor POOL =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          work -> DAEMONS.newThread(() -> runThenUnbind(work)));

  private NativeThreads() {}

  public static void execute(Runnable task) {
    POOL.execute(task);
  }

  /** Call this after a native call on another thread, so that one of these later unbinds. */
  public static void unbindLater() {
    POOL.execute(() -> {});
  }

  private static void runThenUnbind(Runnable worker) {
    try {
      worker.run();
    } finally {
      Libc.unbindIfIdle();
    }
  }
}

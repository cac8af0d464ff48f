package dev.fence4j.linux.supervisor;

import dev.fence4j.FenceException;
import dev.fence4j.Watching;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import java.io.Closeable;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** One launch's supervisor, as the core starts it. */
public record Supervisor(
    SupervisorConfig config, WrapRequest request, EffectiveAccess access, Path launcher)
    implements Companion {
  private static final int IDLE_SECONDS = 5;

  /** A launch takes one thread, and a bounded number more while its connections block. */
  static final Executor THREADS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          work -> {
            Thread thread = new Thread(() -> runThenUnbind(work), "fence-supervisor");
            thread.setDaemon(true);
            return thread;
          });

  private static void runThenUnbind(Runnable worker) {
    try {
      worker.run();
    } finally {
      Libc.unbindIfIdle();
    }
  }

  /** For another thread that has made a call: one of ours will end after it, and unbind. */
  static void unbindLater() {
    THREADS.execute(() -> {});
  }

  /** Where the launcher sends the listener. */
  public Path socket() {
    return request.folder().resolve("calls");
  }

  /** Whether the launch is still all that it was promised to be with no supervisor. */
  public boolean isOptional() {
    return config.guard() == SupervisorConfig.Guard.NOTHING && !config.monitor();
  }

  @Override
  public Closeable start(Observer observer) throws FenceException {
    try {
      Libc.load(launcher);
      return NotificationLoop.open(this, observer);
    } catch (Errno | LinkageError e) {
      unbindLater();
      String problem = "the supervisor did not start (" + e + ")";
      if (!isOptional()) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "This launch needs a supervisor, and " + problem + ".",
            "Put JNA on the class path, and let the JVM load native code and open more files.",
            e);
      }
      observer.watching(Watching.unavailable(problem));
      return () -> {};
    }
  }
}

package dev.fence4j.internal.util;

import dev.fence4j.shaded.guava.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/** Waits that an interrupt must not cut short, because clean-up follows. They keep its flag. */
public final class Waits {
  private static final long POLL_NANOS = 500_000;

  /** A blocking call. */
  public interface Wait<E extends Exception> {
    void run() throws InterruptedException, E;
  }

  /** A test that may do I/O. */
  public interface Condition {
    boolean holds() throws IOException;
  }

  private Waits() {}

  public static <E extends Exception> void uninterruptibly(Wait<E> wait) throws E {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          wait.run();
          return;
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public static <T> T forResult(Future<T> future, Duration timeout)
      throws ExecutionException, TimeoutException {
    return Uninterruptibles.getUninterruptibly(future, timeout);
  }

  /** Tests {@code condition} until it holds or the time is up, and returns whether it did. */
  public static boolean poll(Duration timeout, Condition condition) throws IOException {
    long deadline = System.nanoTime() + timeout.toNanos();
    boolean interrupted = Thread.interrupted();
    try {
      while (!condition.holds()) {
        if (System.nanoTime() - deadline > 0) {
          return false;
        }
        LockSupport.parkNanos(POLL_NANOS);
        interrupted |= Thread.interrupted();
      }
      return true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}

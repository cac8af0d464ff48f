package dev.fence4j.benchmarks.soak;

import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Prints a row for each trial. A trial that throws, hangs or kills a thread is a breach. */
final class Table {
  private static final int TIMEOUT_MINUTES = 120;

  private final Queue<Throwable> uncaught = new ConcurrentLinkedQueue<>();
  private boolean breached;

  Table() {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          if (uncaught.isEmpty()) {
            uncaught.add(failure);
            failure.printStackTrace();
          }
        });
  }

  /** The trial returns what it saw. */
  void row(String name, Callable<String> trial) throws InterruptedException {
    long start = System.nanoTime();
    String seen;
    String verdict = "held";
    try {
      seen = inBackground(trial).get(TIMEOUT_MINUTES, TimeUnit.MINUTES);
      Throwable killer = uncaught.poll();
      if (killer != null) {
        throw new ExecutionException(new AssertionError("a thread died of " + killer, killer));
      }
    } catch (ExecutionException | TimeoutException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      cause.printStackTrace();
      seen = cause.toString().replaceAll("[\\n|]", " ");
      verdict = "**BREACH**";
      breached = true;
    }
    System.out.printf(
        "| %s | %s | %.0f | %s |%n", name, seen, (System.nanoTime() - start) / 1e9, verdict);
  }

  boolean hasBreach() {
    return breached;
  }

  static <T> FutureTask<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task, Snapshot.OWN_THREAD).start();
    return task;
  }

  static void require(boolean holds, Object otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}

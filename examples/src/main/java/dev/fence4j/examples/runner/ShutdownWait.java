package dev.fence4j.examples.runner;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CompletableFuture;

/**
 * On TERM, Fence's own shutdown hook stops the command. This keeps the JVM alive until the record
 * is written, the lane's refs are compared and the last checkpoint is taken.
 */
final class ShutdownWait implements AutoCloseable {
  /** Time for the grace period, the clean-up and the write. */
  private static final int MAX_SECONDS = 15;

  private final CompletableFuture<Boolean> done = new CompletableFuture<>();

  ShutdownWait(Runnable onShutdown) {
    Runnable await =
        () -> {
          onShutdown.run();
          done.completeOnTimeout(false, MAX_SECONDS, SECONDS).join();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(await));
  }

  @Override
  public void close() {
    done.complete(true);
  }
}

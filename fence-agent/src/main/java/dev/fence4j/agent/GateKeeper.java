package dev.fence4j.agent;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * The host's side of one launch's gate. It tests for two names that it chose itself, and never
 * lists, opens or follows what the child wrote.
 */
final class GateKeeper {
  private static final long POLL_NANOS = 20_000_000;

  private final Run run;
  private final Gate.Judge judge;
  private final Duration timeout;
  private final Path asks;
  private final Path answers;
  private final Thread thread = new Thread(this::serve, "fence-gate");
  private volatile boolean stopped;

  private GateKeeper(Run run, Gate.Judge judge, Duration timeout, Path asks, Path answers) {
    this.run = run;
    this.judge = judge;
    this.timeout = timeout;
    this.asks = asks;
    this.answers = answers;
  }

  static GateKeeper start(Run run, Gate.Judge judge, Duration timeout, Path asks, Path answers) {
    GateKeeper keeper = new GateKeeper(run, judge, timeout, asks, answers);
    keeper.thread.setDaemon(true);
    keeper.thread.start();
    return keeper;
  }

  /** Returns once a hold that was granted has been released. */
  void stop() {
    stopped = true;
    LockSupport.unpark(thread);
    Waits.uninterruptibly(thread::join);
  }

  private void serve() {
    try {
      for (long turn = 1; !stopped; turn++) {
        serve(Long.toString(turn));
      }
    } catch (IOException e) {
      warn("The gate stopped answering", e);
    }
  }

  private void serve(String turn) throws IOException {
    await(() -> asked(turn));
    if (stopped) {
      return;
    }
    BooleanSupplier done = () -> asked(turn + ".done");
    Optional<Closeable> hold = judge(done);
    try {
      Files.createFile(answers.resolve(turn + (hold.isPresent() ? ".open" : ".shut")));
      if (hold.isPresent()) {
        await(done);
      }
    } finally {
      hold.ifPresent(this::release);
    }
    Files.createFile(answers.resolve(turn + ".over"));
  }

  private Optional<Closeable> judge(BooleanSupplier withdrawn) {
    CompletableFuture<Optional<Closeable>> verdict = new CompletableFuture<>();
    Thread judging = new Thread(() -> decide(verdict), "fence-gate-judge");
    judging.setDaemon(true);
    judging.start();
    long start = System.nanoTime();
    await(
        () ->
            verdict.isDone()
                || withdrawn.getAsBoolean()
                || System.nanoTime() - start > timeout.toNanos());
    if (verdict.complete(Optional.empty())) {
      judging.interrupt();
    }
    return verdict.join();
  }

  private void decide(CompletableFuture<Optional<Closeable>> verdict) {
    try {
      Optional<Closeable> hold = Objects.requireNonNull(judge.await());
      if (!verdict.complete(hold)) {
        hold.ifPresent(this::release);
      }
    } catch (InterruptedException tooLate) {
      // The gate is shut.
    } catch (IOException | RuntimeException e) {
      warn("The gate stayed shut, because its judge failed", e);
    } finally {
      verdict.complete(Optional.empty());
    }
  }

  private void release(Closeable hold) {
    try {
      hold.close();
    } catch (IOException | RuntimeException e) {
      warn("Could not release the gate's hold", e);
    }
  }

  private boolean asked(String marker) {
    return Files.exists(asks.resolve(marker), NOFOLLOW_LINKS);
  }

  private void await(BooleanSupplier condition) {
    while (!stopped && !condition.getAsBoolean()) {
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  private void warn(String what, Exception cause) {
    run.warn(what + ": " + Text.printable(cause.toString()));
  }
}

package dev.fence4j.agent.internal.launch;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Answers the requests at one launch's gate. It only tests whether two files exist, whose names it
 * chose. It never lists, opens or follows anything that the child wrote.
 */
public final class GateKeeper {
  private static final long POLL_NANOS = 20_000_000;

  private final RunState run;
  private final Callable<Optional<Closeable>> judge;
  private final Duration timeout;
  private final Path requests;
  private final Path answers;
  private volatile boolean stopped;

  public GateKeeper(
      RunState run,
      Callable<Optional<Closeable>> judge,
      Duration timeout,
      Path requests,
      Path answers) {
    this.run = run;
    this.judge = judge;
    this.timeout = timeout;
    this.requests = requests;
    this.answers = answers;
  }

  /** Serves requests until the result is closed. Closing waits for an open hold to be released. */
  public Closeable start() {
    Thread thread = Daemons.start("fence-gate", this::serve);
    return () -> {
      stopped = true;
      LockSupport.unpark(thread);
      Waits.uninterruptibly(thread::join);
    };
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
    Thread judging = Daemons.start("fence-gate-judge", () -> decide(verdict));
    long deadline = System.nanoTime() + timeout.toNanos();
    await(() -> verdict.isDone() || withdrawn.getAsBoolean() || System.nanoTime() - deadline > 0);
    if (verdict.complete(Optional.empty())) {
      judging.interrupt();
    }
    return verdict.join();
  }

  private void decide(CompletableFuture<Optional<Closeable>> verdict) {
    try {
      Optional<Closeable> hold = Objects.requireNonNull(judge.call());
      if (!verdict.complete(hold)) {
        hold.ifPresent(this::release);
      }
    } catch (InterruptedException tooLate) {
      // The request has already been refused.
    } catch (Exception e) {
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
    return Files.exists(requests.resolve(marker), NOFOLLOW_LINKS);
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

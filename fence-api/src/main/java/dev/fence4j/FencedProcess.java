package dev.fence4j;

import dev.fence4j.internal.util.Waits;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * A running launch. It counts as ended once the whole tree has ended and clean-up is done.
 *
 * <p>{@link #pid} and {@link #toHandle} are those of the outermost wrapper.
 */
public final class FencedProcess extends Process {
  private final Process wrapper;
  private final LiveLaunch live;
  private final Streams streams;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final CompletableFuture<Process> exit = new CompletableFuture<>();

  FencedProcess(Process wrapper, LiveLaunch live, Streams streams) {
    this.wrapper = wrapper;
    this.live = live;
    this.streams = streams;
  }

  /** Sees the launch through to its end, on one of the sandbox's threads. */
  void supervise() {
    try {
      live.awaitCommand(wrapper);
      live.finish();
      Waits.uninterruptibly(wrapper::waitFor);
      streams.drain();
    } finally {
      ended.countDown();
      exit.complete(this);
    }
  }

  /** What is running. */
  public Plan plan() {
    return live.plan();
  }

  /** As {@link Outcome#refusals}, so far. */
  public List<Event> refusals() {
    return live.log().refusals();
  }

  /** Waits for the end. Refusals in a piped stream count once the host has read them. */
  public Outcome outcome() throws InterruptedException {
    ended.await();
    return outcomeNow();
  }

  Outcome outcomeNow() {
    return new Outcome(exitValue(), streams.capturedStdout(), streams.capturedStderr(), live);
  }

  @Override
  public OutputStream getOutputStream() {
    return streams.stdin();
  }

  @Override
  public InputStream getInputStream() {
    return streams.stdout();
  }

  @Override
  public InputStream getErrorStream() {
    return streams.stderr();
  }

  @Override
  public int waitFor() throws InterruptedException {
    ended.await();
    return wrapper.exitValue();
  }

  @Override
  public boolean waitFor(long timeout, TimeUnit unit) throws InterruptedException {
    return ended.await(timeout, unit);
  }

  @Override
  public int exitValue() {
    if (isAlive()) {
      throw new IllegalThreadStateException("The launch has not ended");
    }
    return wrapper.exitValue();
  }

  @Override
  public boolean isAlive() {
    return ended.getCount() > 0;
  }

  @Override
  public CompletableFuture<Process> onExit() {
    return exit.copy();
  }

  /** Sends TERM to the command, and kills the tree after the grace period. Does not wait. */
  @Override
  public void destroy() {
    live.stop();
  }

  /** Kills the whole tree now. Does not wait. */
  @Override
  public FencedProcess destroyForcibly() {
    live.kill();
    return this;
  }

  @Override
  public boolean supportsNormalTermination() {
    return true;
  }

  @Override
  public ProcessHandle toHandle() {
    return wrapper.toHandle();
  }

  /** Kills the tree and returns once it is cleaned up, even if an output sink is blocked. */
  void abandon() {
    live.kill();
    live.finish();
  }
}

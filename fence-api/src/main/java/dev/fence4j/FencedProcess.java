package dev.fence4j;

import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.process.SpawnedCommand;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * A running launch. It counts as ended once the whole tree has ended and clean-up is done.
 *
 * <p>{@link #pid} and {@link #toHandle} are those of the outermost wrapper. In a session, that
 * stands for this command alone. A command on another machine has neither, unless it inherits a
 * stream.
 */
public final class FencedProcess extends Process {
  private final Launches.Started started;
  private final ActiveLaunch live;
  private final SpawnedCommand process;
  private final Plan plan;

  /** Starts a command whose output is captured. */
  interface Starter {
    FencedProcess start() throws FenceException;
  }

  static Outcome runToEnd(Starter starter) throws FenceException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    FencedProcess process;
    try {
      process = starter.start();
    } catch (FenceException e) {
      if (e.getCause() instanceof ClosedByInterruptException && Thread.interrupted()) {
        throw new InterruptedException();
      }
      throw e;
    }
    try {
      return process.outcome();
    } catch (InterruptedException e) {
      process.process.killAndWait();
      throw e;
    }
  }

  FencedProcess(Launches.Started started) {
    this.started = started;
    live = started.launch();
    process = started.process();
    plan = new Plan(live.plan());
  }

  /** What is running. */
  public Plan plan() {
    return plan;
  }

  /** As {@link Outcome#refusals}, so far. */
  public List<Event> refusals() {
    return live.log().refusals();
  }

  /** As {@link Outcome#advice}, so far. */
  public List<Advice> advice() {
    boolean succeeded = !isAlive() && exitValue() == 0 && !live.command().timedOut();
    return Advice.of(live.plan().explain(refusals(), succeeded).explanations());
  }

  /** Waits for the end. Refusals in a piped stream count once the host has read them. */
  public Outcome outcome() throws InterruptedException {
    process.ended.await();
    return new Outcome(started);
  }

  @Override
  public OutputStream getOutputStream() {
    return process.streams.stdin;
  }

  @Override
  public InputStream getInputStream() {
    return process.streams.stdout;
  }

  @Override
  public InputStream getErrorStream() {
    return process.streams.stderr;
  }

  @Override
  public int waitFor() throws InterruptedException {
    process.ended.await();
    return process.wrapper.exitValue();
  }

  @Override
  public boolean waitFor(long timeout, TimeUnit unit) throws InterruptedException {
    return process.ended.await(timeout, unit);
  }

  @Override
  public int exitValue() {
    if (isAlive()) {
      throw new IllegalThreadStateException("The launch has not ended");
    }
    return process.wrapper.exitValue();
  }

  @Override
  public boolean isAlive() {
    return process.ended.getCount() > 0;
  }

  @Override
  public CompletableFuture<Process> onExit() {
    return live.command().delivered.thenApply(done -> this);
  }

  /** Sends TERM to the command, and kills the tree after the grace period. Does not wait. */
  @Override
  public void destroy() {
    live.command().stop();
  }

  /** Kills the whole tree now. Does not wait. */
  @Override
  public FencedProcess destroyForcibly() {
    live.command().kill();
    return this;
  }

  @Override
  public boolean supportsNormalTermination() {
    return true;
  }

  @Override
  public ProcessHandle toHandle() {
    return process.wrapper.toHandle();
  }
}

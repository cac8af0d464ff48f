package dev.fence4j.internal.process;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A command that Fence started itself, so that Fence also has its streams and status. */
public final class SpawnedCommand {
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(2);

  public final Process wrapper;
  public final Streams streams;

  /** Opens once the tree has ended, the clean-up is done and the output has been delivered. */
  public final CountDownLatch ended = new CountDownLatch(1);

  private final RunningCommand command;

  /**
   * Connects the streams, and sees the command through to its end on another thread.
   *
   * @param capture whether piped output is kept and piped input is empty
   * @param lines is shown the child's output, in whole lines
   */
  public SpawnedCommand(
      Process wrapper,
      RunningCommand command,
      @Nullable InputStream input,
      boolean capture,
      Consumer<String> lines) {
    this.wrapper = wrapper;
    this.command = command;
    streams = new Streams(wrapper, input, capture, command, lines);
    command.threads.workers.execute(this::supervise);
  }

  /** Spawns the wrapper and returns once the command runs. Otherwise it cleans up and throws. */
  public static Process spawn(RunningCommand command, Wrapping wrapping, Path directory)
      throws FenceException {
    ProcessBuilder builder = new ProcessBuilder(wrapping.argv()).directory(directory.toFile());
    builder.environment().clear();
    builder.environment().putAll(wrapping.environment());
    command.spec.streams().redirect(builder);
    Process wrapper = awaitStart(command, wrapping, builder::start);
    Log.debug(command.id, "started as process", wrapper.pid());
    return wrapper;
  }

  /** Gives the process that stands for a command. */
  public interface Starter {
    Process start() throws IOException;
  }

  /** As {@link #spawn}, for any way of starting. */
  public static Process awaitStart(RunningCommand command, Wrapping wrapping, Starter starter)
      throws FenceException {
    Process wrapper = null;
    Optional<String> failure;
    try {
      wrapper = starter.start();
      failure = command.control().awaitStart(wrapper);
      if (failure.isEmpty()) {
        return wrapper;
      }
    } catch (IOException e) {
      failure = Optional.of(e.toString());
    }
    Log.debug(command.id, "did not start");
    command.kill();
    command.finish();
    if (wrapper != null) {
      Waits.uninterruptibly(wrapper.destroyForcibly()::waitFor);
    }
    FenceException error = wrapping.diagnose(Text.printable(failure.get().replace('\n', ' ')));
    command.failures().forEach(error::addSuppressed);
    throw error;
  }

  /**
   * Returns once the tree is cleaned up and the wrapper gone, even if an output sink is blocked.
   */
  public void killAndWait() {
    command.kill();
    command.finish();
    // The wrapper reports the tree's end a moment before it exits.
    long deadline = System.nanoTime() + EXIT_TIMEOUT.toNanos();
    Waits.uninterruptibly(
        () -> wrapper.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS));
  }

  private void supervise() {
    try {
      command.control().awaitCommand(wrapper);
      command.finish();
      Waits.uninterruptibly(wrapper::waitFor);
      Log.debug(command.id, "ended with status", wrapper.exitValue());
      command.exited(wrapper.exitValue());
      streams.drain();
    } finally {
      ended.countDown();
      command.delivered.complete(true);
    }
  }
}

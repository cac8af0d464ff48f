package dev.fence4j.internal.process;

import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Connects a started process's three streams as its command asked. */
public final class Streams {
  private final RunningCommand command;
  private final Consumer<String> scan;
  public final Capture capturedStdout;
  public final Capture capturedStderr;
  public final OutputStream stdin;
  public final InputStream stdout;
  public final InputStream stderr;
  private final List<Pump> pumps = new ArrayList<>();

  /** With {@code capture}, piped output is kept and piped input is empty. */
  Streams(
      Process process,
      @Nullable InputStream input,
      boolean capture,
      RunningCommand command,
      Consumer<String> scan) {
    this.command = command;
    this.scan = scan;
    StreamSpec spec = command.spec.streams();
    capturedStdout = spec.newCapture();
    capturedStderr = spec.newCapture();
    stdout = route(process.getInputStream(), spec.stdout(), capturedStdout, capture);
    stderr = route(process.getErrorStream(), spec.stderr(), capturedStderr, capture);
    pumps.forEach(command.threads.workers::execute);
    OutputStream pipe = process.getOutputStream();
    stdin = input != null || capture ? OutputStream.nullOutputStream() : pipe;
    if (input != null) {
      command.threads.workers.execute(() -> feed(input, pipe));
    } else if (capture) {
      feed(InputStream.nullInputStream(), pipe);
    }
  }

  /** Returns what the host may read. */
  private InputStream route(
      InputStream pipe, StreamSpec.Out choice, Capture captured, boolean capture) {
    if (choice.inherited()) {
      return pipe;
    }
    List<OutputStream> sinks = new ArrayList<>();
    if (choice.alwaysCaptured() || (capture && choice.sink() == null)) {
      sinks.add(captured);
    }
    Stream.ofNullable(choice.sink()).forEach(sinks::add);
    Consumer<String> listener = choice.lines();
    InputStream tapped =
        new LineTap(
            pipe, listener == null ? scan : scan.andThen(text -> text.lines().forEach(listener)));
    if (sinks.isEmpty()) {
      return tapped;
    }
    pumps.add(new Pump(tapped, sinks));
    return InputStream.nullInputStream();
  }

  private void feed(InputStream input, OutputStream pipe) {
    try (input;
        pipe) {
      byte[] buffer = new byte[Pump.BUFFER];
      for (int count; (count = read(input, buffer)) >= 0; ) {
        pipe.write(buffer, 0, count);
        pipe.flush();
      }
    } catch (IOException childStoppedReading) {
      // A program need not read all of its input.
    }
  }

  private int read(InputStream input, byte[] buffer) {
    try {
      return input.read(buffer);
    } catch (IOException e) {
      // Kill the child, so that it does not treat partial input as complete.
      Log.warn("Killing a launch, because its input cannot be read: " + e);
      command.streamFailed("The command's input could not be read", e);
      command.kill();
      command.finish();
      return -1;
    }
  }

  /** Once the process has ended, waits until its output has reached the sinks. */
  void drain() {
    long[] before = pumps.stream().mapToLong(pump -> pump.progress).toArray();
    long deadline = System.nanoTime() + Pump.IDLE_NANOS;
    for (int i = 0; i < before.length; i++) {
      Pump pump = pumps.get(i);
      long progress = before[i];
      Waits.uninterruptibly(() -> pump.await(progress, deadline));
    }
  }

  private final class Pump implements Runnable {
    private static final int BUFFER = 8_192;
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final InputStream from;
    private final List<OutputStream> sinks;
    private final CountDownLatch done = new CountDownLatch(1);

    /** Odd while a write is under way. Only the pump's thread changes it. */
    private volatile long progress;

    Pump(InputStream from, List<OutputStream> sinks) {
      this.from = from;
      this.sinks = sinks;
    }

    @Override
    public void run() {
      try (from) {
        byte[] buffer = new byte[BUFFER];
        long step = 0;
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
          progress = ++step;
          for (OutputStream sink : sinks) {
            sink.write(buffer, 0, count);
            sink.flush();
          }
          progress = ++step;
        }
      } catch (IOException | RuntimeException | Error e) {
        // Record it, because the child notices the closed pipe only if it writes again.
        command.streamFailed("Some of the command's output was lost", e);
      } finally {
        done.countDown();
      }
    }

    /** Waits for a slow sink, but not for a pipe that a surviving descendant holds open. */
    void await(long before, long deadline) throws InterruptedException {
      while (!done.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
          && (progress != before || before % 2 == 1)) {
        before = progress;
        deadline = System.nanoTime() + IDLE_NANOS;
      }
    }
  }
}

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
    capturedStdout = new Capture(spec.captureLimit());
    capturedStderr = new Capture(spec.captureLimit());
    stdout = route(process.getInputStream(), spec.stdout(), capture ? capturedStdout : null);
    stderr = route(process.getErrorStream(), spec.stderr(), capture ? capturedStderr : null);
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
  private InputStream route(InputStream pipe, StreamSpec.Out choice, @Nullable Capture capture) {
    if (choice.inherited()) {
      return pipe;
    }
    OutputStream sink = choice.sink() != null ? choice.sink() : capture;
    InputStream tapped = new LineTap(pipe, scan);
    if (sink == null) {
      return tapped;
    }
    pumps.add(new Pump(tapped, sink));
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
    pumps.forEach(pump -> Waits.uninterruptibly(pump::await));
  }

  private final class Pump implements Runnable {
    private static final int BUFFER = 8_192;
    private static final long IDLE_SECONDS = 2;

    private final InputStream from;
    private final OutputStream to;
    private final CountDownLatch done = new CountDownLatch(1);

    /** Odd while a write is under way. Only the pump's thread changes it. */
    private volatile long progress;

    Pump(InputStream from, OutputStream to) {
      this.from = from;
      this.to = to;
    }

    @Override
    public void run() {
      try (from) {
        byte[] buffer = new byte[BUFFER];
        long step = 0;
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
          progress = ++step;
          to.write(buffer, 0, count);
          to.flush();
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
    void await() throws InterruptedException {
      long before;
      do {
        before = progress;
      } while (!done.await(IDLE_SECONDS, TimeUnit.SECONDS)
          && (progress != before || before % 2 == 1));
    }
  }
}

package dev.fence4j;

import dev.fence4j.internal.output.LineTap;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects a started process's three streams as its command asked. */
final class Streams {
  private final Consumer<String> scan;
  private final Capture capturedStdout;
  private final Capture capturedStderr;
  private final OutputStream stdin;
  private final InputStream stdout;
  private final InputStream stderr;
  private final List<Pump> pumps = new ArrayList<>();

  /** With {@code capture}, piped output is kept and piped input is empty. */
  Streams(
      Process process,
      Command.Settings settings,
      @Nullable InputStream input,
      boolean capture,
      LiveLaunch launch,
      Consumer<String> scan,
      Threads threads) {
    this.scan = scan;
    capturedStdout = new Capture(settings.captureLimit);
    capturedStderr = new Capture(settings.captureLimit);
    stdout =
        route(process.getInputStream(), settings.stdout, capture ? capturedStdout : null, launch);
    stderr =
        route(process.getErrorStream(), settings.stderr, capture ? capturedStderr : null, launch);
    pumps.forEach(threads::execute);
    OutputStream pipe = process.getOutputStream();
    stdin = input != null || capture ? OutputStream.nullOutputStream() : pipe;
    if (input != null) {
      threads.execute(() -> feed(input, pipe, launch));
    } else if (capture) {
      feed(InputStream.nullInputStream(), pipe, launch);
    }
  }

  static void redirect(ProcessBuilder builder, Command.Settings settings) {
    builder.redirectInput(settings.stdin.isInherited() ? Redirect.INHERIT : Redirect.PIPE);
    builder.redirectOutput(settings.stdout.isInherited() ? Redirect.INHERIT : Redirect.PIPE);
    builder.redirectErrorStream(settings.stderr.equals(Output.STDOUT));
    builder.redirectError(settings.stderr.isInherited() ? Redirect.INHERIT : Redirect.PIPE);
  }

  /** Returns what the host may read. */
  private InputStream route(
      InputStream pipe, Output choice, @Nullable Capture capture, LiveLaunch launch) {
    if (choice.isInherited()) {
      return pipe;
    }
    OutputStream sink = choice.sink() != null ? choice.sink() : capture;
    InputStream tapped = new LineTap(pipe, scan);
    if (sink == null) {
      return tapped;
    }
    pumps.add(new Pump(tapped, sink, launch));
    return InputStream.nullInputStream();
  }

  private static void feed(InputStream input, OutputStream pipe, LiveLaunch launch) {
    try (input;
        pipe) {
      byte[] buffer = new byte[Pump.BUFFER];
      for (int count; (count = read(input, buffer, launch)) >= 0; ) {
        pipe.write(buffer, 0, count);
        pipe.flush();
      }
    } catch (IOException childStoppedReading) {
      // A program need not read all of its input.
    }
  }

  private static int read(InputStream input, byte[] buffer, LiveLaunch launch) {
    try {
      return input.read(buffer);
    } catch (IOException e) {
      // The child must not take the part that it got for the whole.
      Log.warn("Killing a launch, because its input cannot be read: " + e);
      launch.streamFailed("The command's input could not be read", e);
      launch.kill();
      launch.finish();
      return -1;
    }
  }

  /** Once the process has ended, waits until its output has reached the sinks. */
  void drain() {
    pumps.forEach(pump -> Waits.uninterruptibly(pump::await));
  }

  OutputStream stdin() {
    return stdin;
  }

  InputStream stdout() {
    return stdout;
  }

  InputStream stderr() {
    return stderr;
  }

  Capture capturedStdout() {
    return capturedStdout;
  }

  Capture capturedStderr() {
    return capturedStderr;
  }

  private static final class Pump implements Runnable {
    private static final int BUFFER = 8_192;
    private static final long IDLE_SECONDS = 2;

    private final InputStream from;
    private final OutputStream to;
    private final LiveLaunch launch;
    private final CountDownLatch done = new CountDownLatch(1);

    /** Odd while a write is under way. Only the pump's thread changes it. */
    private volatile long progress;

    Pump(InputStream from, OutputStream to, LiveLaunch launch) {
      this.from = from;
      this.to = to;
      this.launch = launch;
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
        // The closed pipe tells the child only if it has more to write.
        launch.streamFailed("Some of the command's output was lost", e);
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

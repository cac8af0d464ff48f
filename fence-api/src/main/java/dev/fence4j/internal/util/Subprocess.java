package dev.fence4j.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs a helper program on the host, such as git or the Docker client, and waits for it. Its time
 * and its output are limited, and past either limit it is killed with its descendants. Unless told
 * otherwise it starts in the root folder, with no variables and no input.
 */
public final class Subprocess {
  private static final int MAX_ERRORS = 1 << 16;
  private static final long MAX_PAUSE_MILLIS = 16;

  /** How the program ended. {@code errors} is the start of its standard error. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Result(int status, byte[] bytes, String errors) {
    /** Standard output as UTF-8. */
    public String output() {
      return new String(bytes, UTF_8);
    }
  }

  private final ProcessBuilder builder;
  private final Duration timeout;
  private byte[] input = {};
  private int maxOutput = 1 << 24;

  public Subprocess(List<String> argv, Duration timeout) {
    this.timeout = timeout;
    builder = new ProcessBuilder(argv).directory(new File("/"));
    builder.environment().clear();
  }

  public Subprocess directory(Path directory) {
    builder.directory(directory.toFile());
    return this;
  }

  public Subprocess environment(Map<String, String> variables) {
    builder.environment().putAll(variables);
    return this;
  }

  public Subprocess input(byte[] bytes) {
    input = bytes;
    return this;
  }

  /** The most bytes that it may print: 16 MiB unless set. */
  public Subprocess maxOutput(int bytes) {
    maxOutput = bytes;
    return this;
  }

  /**
   * Returns its result, whatever its status.
   *
   * @throws IOException if it cannot start, or goes past a limit
   * @throws InterruptedException after it has been killed
   */
  public Result run() throws IOException, InterruptedException {
    Process process = start();
    try {
      return new Reader(process).await();
    } finally {
      kill(process);
    }
  }

  /** As {@link #run}, for checks and clean-up, which an interrupt must not cut short. */
  public Result runUninterruptibly() throws IOException {
    Process process = start();
    try {
      Reader reader = new Reader(process);
      Waits.uninterruptibly(reader::await);
      return reader.result();
    } finally {
      kill(process);
    }
  }

  private Process start() throws IOException {
    Process process = builder.start();
    Log.debug("running", name());
    Runnable feed =
        () -> {
          try (OutputStream pipe = process.getOutputStream()) {
            pipe.write(input);
          } catch (IOException stoppedReading) {
            // A program need not read all of its input.
          }
        };
    if (input.length == 0) {
      feed.run();
    } else {
      Daemons.start("fence-input", feed);
    }
    return process;
  }

  private static void kill(Process process) {
    if (process.isAlive()) {
      // Listed first: once the parent has died, its children can no longer be found.
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
    // This also closes the pipes.
    process.destroyForcibly();
  }

  /** Reads only what has arrived, so that a descendant which holds a pipe open cannot block it. */
  private final class Reader {
    private final Process process;
    private final long deadline = System.nanoTime() + timeout.toNanos();
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private final ByteArrayOutputStream errors = new ByteArrayOutputStream();

    Reader(Process process) {
      this.process = process;
    }

    Result await() throws IOException, InterruptedException {
      long pause = 0;
      while (!process.waitFor(pause, TimeUnit.MILLISECONDS)) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException(name() + " did not end within " + timeout.toSeconds() + " seconds");
        }
        pause = read() ? 0 : Math.min(pause + 1, MAX_PAUSE_MILLIS);
      }
      read();
      return result();
    }

    Result result() {
      return new Result(process.exitValue(), output.toByteArray(), errors.toString(UTF_8));
    }

    /** Returns whether anything had arrived. */
    private boolean read() throws IOException {
      byte[] out = arrived(process.getInputStream());
      if (out.length > maxOutput - output.size()) {
        throw new IOException(name() + " printed more than " + maxOutput + " bytes");
      }
      output.write(out);
      byte[] err = arrived(process.getErrorStream());
      errors.write(err, 0, Math.min(err.length, MAX_ERRORS - errors.size()));
      return out.length + err.length > 0;
    }
  }

  private static byte[] arrived(InputStream pipe) throws IOException {
    return pipe.readNBytes(pipe.available());
  }

  private String name() {
    return builder.command().get(0);
  }
}

package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.fail;

import dev.fence4j.internal.util.Daemons;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A running process that a case talks to line by line, so that steps need no timing. */
final class Shell implements AutoCloseable {
  private static final String DONE = "step-done";

  interface Step {
    void run() throws IOException, InterruptedException;
  }

  private final Process process;
  private final Step afterEachRun;
  private final Step atFinish;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
  private final BlockingQueue<String> errors = new LinkedBlockingQueue<>();

  Shell(Process process) {
    this(process, () -> {}, () -> {});
  }

  Shell(Process process, Step afterEachRun, Step atFinish) {
    this.atFinish = atFinish;
    this.afterEachRun = afterEachRun;
    this.process = process;
    Daemons.start("fence-case", () -> pump(process.getInputStream(), lines::add));
    Daemons.start(
        "fence-case", () -> pump(process.getErrorStream(), line -> line.ifPresent(errors::add)));
  }

  private static void pump(InputStream stream, Consumer<Optional<String>> sink) {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(stream, UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        sink.accept(Optional.of(line));
      }
    } catch (IOException closedByDestroy) {
      // A broken pipe also means that the process has ended.
    }
    sink.accept(Optional.empty());
  }

  static String quoted(Object word) {
    return "'" + word.toString().replace("'", "'\\''") + "'";
  }

  static String line(List<?> words) {
    return words.stream().map(Shell::quoted).collect(Collectors.joining(" "));
  }

  Process process() {
    return process;
  }

  void send(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  String readLine() throws InterruptedException {
    return next().orElseThrow(() -> new AssertionError("The process ended early: " + errors));
  }

  private Optional<String> next() throws InterruptedException {
    Optional<String> line = lines.poll(Machine.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    return line != null ? line : fail("The process said nothing: " + errors);
  }

  /** Has an {@code sh} run a script with these parameters, and returns its standard output. */
  String run(String script, Object... parameters) throws IOException, InterruptedException {
    send(
        "(set -- %s; %s\n) </dev/null; echo; echo %s"
            .formatted(line(List.of(parameters)), script, DONE));
    StringBuilder output = new StringBuilder();
    for (String line = readLine(); !line.equals(DONE); line = readLine()) {
      output.append(line).append('\n');
    }
    afterEachRun.run();
    return output.toString().strip();
  }

  /** Whether an {@code sh} still runs. One that has been sent KILL never answers again. */
  boolean answers() throws InterruptedException {
    try {
      send("echo " + DONE);
    } catch (IOException brokenPipe) {
      return false;
    }
    return next().isPresent();
  }

  /** Ends the input, and returns the exit status. */
  int finish() throws IOException, InterruptedException {
    process.getOutputStream().close();
    int status = Machine.awaitExit(process);
    atFinish.run();
    return status;
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().orTimeout(Machine.TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }
}

package dev.fence4j.seatbelt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs {@code log}, and passes its reports on from a separate thread as they arrive. */
final class LogReader implements AutoCloseable {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  /**
   * Runs {@code log}, kills it when standard input ends, and exits with its status. A stream with
   * no matching message never writes, so it would not notice by itself that the JVM was killed.
   */
  private static final String STOP_AT_EOF =
      """
      exec 3<&0
      "$@" 3<&- &
      log=$!
      { read -r _ <&3; kill $log; } >&- 2>&- &
      stopper=$!
      wait $log 2>&-
      status=$?
      kill $stopper 2>&-
      exit $status
      """;

  private final Process process;
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile String firstError = "";

  LogReader(Programs programs, List<String> options, String text, Consumer<LogMessage> reports)
      throws IOException {
    List<String> argv = new ArrayList<>(List.of(Programs.SH.toString(), "-c", STOP_AT_EOF, "log"));
    argv.add(programs.log().toString());
    argv.addAll(options);
    argv.addAll(List.of("--style", "ndjson", "--predicate", LogMessage.predicate(text)));
    ProcessBuilder builder = new ProcessBuilder(argv).redirectErrorStream(true);
    builder.environment().clear();
    process = builder.start();
    Daemons.start("fence-seatbelt-log", () -> read(reports));
  }

  private void read(Consumer<LogMessage> reports) {
    try (BufferedReader lines = process.inputReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith("{")) {
          LogMessage.parse(line).ifPresent(reports);
        } else if (firstError.isEmpty() && !line.startsWith("Filtering the log data")) {
          firstError = line;
        }
      }
    } catch (IOException e) {
      firstError = e.toString();
    } finally {
      ended.countDown();
    }
  }

  boolean hasEnded() {
    return ended.getCount() == 0;
  }

  /** Whether it printed all that it had, and succeeded, within this time. */
  boolean awaitSuccess(long millis) throws InterruptedException {
    return ended.await(millis, TimeUnit.MILLISECONDS) && process.waitFor() == 0;
  }

  /** The first line that was not a report, ready to append to a sentence. */
  String firstError() {
    return firstError.isEmpty() ? "" : ": " + Text.quoted(firstError);
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    if (!Waits.poll(CLOSE_TIMEOUT, this::hasEnded)) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}

package dev.fence4j.seatbelt;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One run of {@code log}, whose reports are passed on from a thread of its own. */
final class LogReader implements AutoCloseable {
  private static final int MAX_COMPLAINT = 300;
  private static final long CLOSING_MILLIS = 2_000;

  /**
   * Ends {@code log} when standard input does, and gives its status. A stream that nothing matches
   * never writes, so it would not notice that the JVM was killed.
   */
  private static final String TETHER =
      """
      exec 3<&0
      "$@" 3<&- &
      log=$!
      { read -r _ <&3; kill $log; } >&- 2>&- &
      tether=$!
      wait $log 2>&-
      status=$?
      kill $tether 2>&-
      exit $status
      """;

  private final Process process;
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile String complaint = "";

  LogReader(Programs programs, List<String> options, String text, Consumer<LogMessage> reports)
      throws IOException {
    List<String> argv = new ArrayList<>(List.of(Programs.SH.toString(), "-c", TETHER, "log"));
    argv.add(programs.log().toString());
    argv.addAll(options);
    argv.addAll(List.of("--style", "ndjson", "--predicate", LogMessage.predicate(text)));
    ProcessBuilder builder = new ProcessBuilder(argv).redirectErrorStream(true);
    builder.environment().clear();
    process = builder.start();
    Thread reader = new Thread(() -> read(reports), "fence-seatbelt-log");
    reader.setDaemon(true);
    reader.start();
  }

  private void read(Consumer<LogMessage> reports) {
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith("{")) {
          LogMessage.parse(line).ifPresent(reports);
        } else if (complaint.isEmpty() && !line.startsWith("Filtering the log data")) {
          complaint = line.substring(0, Math.min(line.length(), MAX_COMPLAINT));
        }
      }
    } catch (IOException e) {
      complaint = e.toString();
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

  /** The first line that was no report, ready to append to a sentence. */
  String complaint() {
    return complaint.isEmpty() ? "" : ": " + Spellings.quoted(complaint);
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    boolean interrupted = Thread.interrupted();
    try {
      if (!ended.await(CLOSING_MILLIS, TimeUnit.MILLISECONDS)) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
      }
    } catch (InterruptedException e) {
      interrupted = true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}

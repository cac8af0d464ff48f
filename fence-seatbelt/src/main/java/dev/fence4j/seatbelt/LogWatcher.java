package dev.fence4j.seatbelt;

import dev.fence4j.Mode;
import dev.fence4j.Watching;
import dev.fence4j.seatbelt.Rule.Action;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Follows one launch in the system log. {@code log stream} is slow to start and to deliver. So the
 * watcher causes a test denial before the command starts and another after it ends, and waits for
 * each to arrive.
 */
final class LogWatcher implements Companion {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);
  private static final long RETRY_MILLIS = 100;
  private static final List<String> STREAM = List.of("stream", "--level", "debug");

  /** A test denial: a shell reads its own profile. Its tag differs from that of the command. */
  private record Canary(Path file, String tag, Profile profile, CountDownLatch seen) {
    static Canary of(WrapRequest request, String name) {
      Path file = request.folder().resolve("canary-" + name + ".sb");
      String tag = LogMessage.tag(request.launchId()) + name;
      List<Filter> itself = MacPaths.filters(List.of(file), Filter.Kind.LITERAL);
      List<Rule> rules =
          List.of(
              Rule.always(Action.ALLOW, "Only a probe of the log runs under this.", Rule.DEFAULT),
              Rule.deny("The denial that the watcher waits for.", itself, Rule.READ));
      return new Canary(file, tag, Printer.print(rules, tag), new CountDownLatch(1));
    }
  }

  private final Programs programs;
  private final LogEvents events;
  private final String tag;
  private final Canary first;
  private final Canary last;

  LogWatcher(Programs programs, WrapRequest request, LogEvents events) {
    this.programs = programs;
    this.events = events;
    tag = LogMessage.tag(request.launchId());
    first = Canary.of(request, "first");
    last = Canary.of(request, "last");
  }

  List<GeneratedFile> files() {
    return List.of(
        GeneratedFile.text(first.file(), first.profile().text()),
        GeneratedFile.text(last.file(), last.profile().text()));
  }

  /** Never refuses the launch: enforcement does not depend on the log. */
  @Override
  public Closeable start(Observer observer) throws IOException {
    LogReader stream;
    try {
      stream = new LogReader(programs, STREAM, tag, message -> receive(message, observer));
    } catch (IOException e) {
      observer.watching(Watching.unavailable("log stream did not start: " + e.getMessage()));
      return () -> {};
    }
    if (!awaitCanary(first, stream)) {
      String why = stream.hasEnded() ? "log stream ended" : "log stream missed a test denial";
      observer.watching(Watching.unavailable(why + stream.firstError()));
      stream.close();
      return () -> {};
    }
    observer.watching(
        events.request().mode() == Mode.MONITOR
            ? Watching.partial("at Monitor's volume, log stream can drop messages unannounced")
            : Watching.ON);
    return () -> {
      try (stream) {
        if (!awaitCanary(last, stream)) {
          String why = stream.hasEnded() ? "log stream ended early" : "log stream fell behind";
          observer.watching(Watching.partial(why + stream.firstError()));
        } else if (!stream.firstError().isEmpty()) {
          // log reports dropped messages in this way.
          observer.watching(Watching.partial("log stream complained" + stream.firstError()));
        }
      }
    };
  }

  private void receive(LogMessage message, Observer observer) {
    if (message.tag().equals(tag)) {
      events.event(message).ifPresent(observer::event);
    } else if (message.tag().equals(first.tag())) {
      first.seen().countDown();
    } else if (message.tag().equals(last.tag())) {
      last.seen().countDown();
    }
  }

  private boolean awaitCanary(Canary canary, LogReader stream) {
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    List<Process> probes = new ArrayList<>();
    try {
      while (!stream.hasEnded() && System.nanoTime() - deadline < 0) {
        probes.add(probe(canary));
        if (canary.seen().await(RETRY_MILLIS, TimeUnit.MILLISECONDS)) {
          return true;
        }
      }
      return canary.seen().getCount() == 0;
    } catch (IOException noProbe) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      probes.forEach(Process::destroyForcibly);
    }
  }

  private Process probe(Canary canary) throws IOException {
    List<String> argv = canary.profile().shell(programs.sandboxExec(), canary.file());
    argv.addAll(List.of(": <\"$0\"", canary.file().toString()));
    ProcessBuilder builder = new ProcessBuilder(argv).redirectErrorStream(true);
    builder.environment().clear();
    return builder.redirectOutput(Redirect.DISCARD).start();
  }
}

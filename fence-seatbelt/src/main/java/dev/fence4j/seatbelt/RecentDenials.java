package dev.fence4j.seatbelt;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Watching;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** The refusals of earlier launches that the system log has kept. Never complete. Immutable. */
public final class RecentDenials {
  private static final int MAX_EVENTS = 1_000;
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final List<Event> events;
  private final Watching watching;

  private RecentDenials(List<Event> events, Watching watching) {
    this.events = events;
    this.watching = watching;
  }

  static RecentDenials read(Programs programs, String tagStart, Duration window)
      throws InterruptedException {
    if (window.isNegative() || window.isZero()) {
      throw new IllegalArgumentException("Invalid window " + window + ": use a positive duration");
    }
    long minutes = window.minusNanos(1).toMinutes() + 1;
    Deque<Event> newest = new ArrayDeque<>();
    Consumer<LogMessage> keep =
        message -> {
          String tag = message.tag();
          if (message.denied() && tag.startsWith(tagStart) && tag.endsWith(".")) {
            LogEvents.event(message, Event.Verdict.REFUSED).ifPresent(event -> add(newest, event));
          }
        };
    Watching watching;
    try {
      programs.checkSystem();
      try (LogReader log =
          new LogReader(programs, List.of("show", "--last", minutes + "m"), tagStart, keep)) {
        watching =
            log.awaitSuccess(TIMEOUT.toMillis())
                ? Watching.partial("the system log does not keep every denial")
                : Watching.unavailable("log show did not succeed" + log.firstError());
      }
    } catch (FenceException e) {
      watching = Watching.unavailable(e.problem());
    } catch (IOException e) {
      watching = Watching.unavailable("log show did not start: " + e.getMessage());
    }
    synchronized (newest) {
      return new RecentDenials(List.copyOf(newest), watching);
    }
  }

  private static void add(Deque<Event> newest, Event event) {
    synchronized (newest) {
      if (newest.size() == MAX_EVENTS) {
        newest.removeFirst();
      }
      newest.add(event);
    }
  }

  /** The last 1,000 reports, oldest first. */
  public List<Event> events() {
    return events;
  }

  /** {@code PARTIAL} at best, and {@code UNAVAILABLE} with its reason if the log cannot be read. */
  public Watching watching() {
    return watching;
  }

  @Override
  public String toString() {
    return events + " (" + watching + ")";
  }
}

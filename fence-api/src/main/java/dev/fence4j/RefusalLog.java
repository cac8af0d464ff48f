package dev.fence4j;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Collects one launch's distinct refusals, and passes its events on. Thread-safe. */
final class RefusalLog implements Consumer<Event> {
  /** Per source, so that forged output cannot crowd out what the proxy saw. */
  private static final int LIMIT = 1_000;

  private record Key(String operation, String target, Optional<String> program) {}

  private final String launchId;
  private final Consumer<Event> listener;
  private final List<Event> refusals = new ArrayList<>();
  private final Map<Event.Source, Set<Key>> seen = new EnumMap<>(Event.Source.class);
  private boolean truncated;

  RefusalLog(String launchId, Consumer<Event> listener) {
    this.launchId = launchId;
    this.listener = listener;
  }

  @Override
  public synchronized void accept(Event unstamped) {
    Event event = unstamped.inLaunch(launchId);
    boolean isNew = event.verdict() == Event.Verdict.REFUSED && record(event);
    // A line that is printed twice is not a second access.
    if (isNew || event.source() != Event.Source.OUTPUT) {
      listener.accept(event);
    }
  }

  private boolean record(Event event) {
    Set<Key> keys = seen.computeIfAbsent(event.source(), source -> new HashSet<>());
    Key key = new Key(event.operation(), event.target(), event.program());
    if (keys.contains(key)) {
      return false;
    }
    if (keys.size() == LIMIT) {
      truncated = true;
      return false;
    }
    keys.add(key);
    return refusals.add(event);
  }

  synchronized List<Event> list() {
    return List.copyOf(refusals);
  }

  synchronized boolean truncated() {
    return truncated;
  }
}

package dev.fence4j.internal.events;

import dev.fence4j.Event;
import dev.fence4j.Event.Source;
import dev.fence4j.Event.Verdict;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Watching;
import dev.fence4j.internal.advice.Circumstances;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.ExtendedObserver;
import dev.fence4j.internal.util.Waits;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Collects one launch's distinct events, counts their repeats and passes them on. Thread-safe. */
public final class EventLog implements ExtendedObserver {
  private static final int MAX_REFUSALS = 1_000;
  private static final int MAX_ACCESSES = 20_000;

  /** Limits the total length of targets, which the child chooses. */
  private static final int MAX_CHARACTERS = 4 << 20;

  private static final Duration WATCHER_TIMEOUT = Duration.ofSeconds(5);

  /** Each kind has its own limits, so that forged output cannot crowd out what the proxy saw. */
  private record Kind(Source source, Verdict verdict) {}

  private record Attempt(String operation, String target) {
    static Attempt of(Event event) {
      return new Attempt(event.operation(), event.target());
    }
  }

  private record Key(Kind kind, Attempt attempt, Optional<String> program) {}

  private static final class Usage {
    int entries;
    int characters;
  }

  private static final class Tally {
    final Event first;
    long count;

    Tally(Event first) {
      this.first = first;
    }
  }

  public final String launchId;
  private final Mode mode;
  private final Consumer<Event> listener;
  private final Map<Key, Tally> tallies = new LinkedHashMap<>();
  private final Map<Kind, Usage> usages = new HashMap<>();
  private final Set<Attempt> refusedByKernel = new HashSet<>();
  private final AccessesBeyondPolicy beyondPolicy;
  private boolean refusalsTruncated;
  private boolean activityTruncated;
  private volatile Predicate<Event> router = event -> false;
  private volatile Runnable catchUp = () -> {};
  private volatile Supplier<Watching> watching =
      () -> Watching.unavailable("this backend reports no accesses");
  private volatile Runnable awaitWatcher = () -> {};
  private volatile Function<InetSocketAddress, Caller> callers = client -> Caller.UNKNOWN;

  /** {@code mixed} are the folders whose entries can have different verdicts. */
  public EventLog(String launchId, Mode mode, Consumer<Event> listener, Set<Path> mixed) {
    beyondPolicy = new AccessesBeyondPolicy(mixed);
    this.launchId = launchId;
    this.mode = mode;
    this.listener = listener;
  }

  /** For a command whose events are reported to its session's log first. */
  public void follow(EventLog session) {
    catchUp = session::catchUp;
    watching = session::watching;
    awaitWatcher = () -> session.awaitWatcher.run();
  }

  /** Takes in the events that are on their way. */
  public void catchUp() {
    catchUp.run();
  }

  /** From now on the router sees each event first, and returns false to leave it to this log. */
  public void routeWith(Predicate<Event> router) {
    this.router = router;
  }

  /** Lists a refusal without telling the listener. */
  public synchronized void note(Event event) {
    if (isKept(event)) {
      record(event, Attempt.of(event));
    }
  }

  private boolean isKept(Event event) {
    return event.verdict() == Verdict.REFUSED || mode == Mode.MONITOR;
  }

  @Override
  public void event(Event event) {
    if (router.test(event)) {
      return;
    }
    if (event.source() == Source.OUTPUT) {
      catchUp.run();
    }
    add(event);
  }

  @Override
  public void catchUpWith(Runnable task) {
    catchUp = task;
  }

  private synchronized void add(Event event) {
    Attempt attempt = Attempt.of(event);
    if (event.source() == Source.OUTPUT && refusedByKernel.contains(attempt)) {
      return;
    }
    boolean isNew = isKept(event) && record(event, attempt);
    // Each request to the proxy has traffic of its own to report.
    if (isNew || event.source() == Source.PROXY) {
      listener.accept(event.toBuilder().launchId(launchId).build());
    }
  }

  private boolean record(Event event, Attempt attempt) {
    Key key = new Key(new Kind(event.source(), event.verdict()), attempt, event.program());
    Tally tally = tallies.get(key);
    if (tally != null) {
      // A line that is printed twice is not a second access.
      tally.count += event.source() == Source.OUTPUT ? 0 : event.count();
      return false;
    }
    if (event.verdict() == Verdict.WOULD_REFUSE) {
      beyondPolicy.add(event);
    }
    boolean refused = event.verdict() == Verdict.REFUSED;
    Usage usage = usages.computeIfAbsent(key.kind(), kind -> new Usage());
    if (usage.entries == (refused ? MAX_REFUSALS : MAX_ACCESSES)
        || usage.characters > MAX_CHARACTERS) {
      refusalsTruncated |= refused;
      activityTruncated |= !refused;
      return false;
    }
    usage.entries++;
    usage.characters += event.target().length();
    if (refused && event.source() == Source.KERNEL) {
      refusedByKernel.add(attempt);
    }
    tallies.computeIfAbsent(key, absent -> new Tally(event)).count = event.count();
    return true;
  }

  @Override
  public void watching(Watching watching) {
    this.watching = () -> watching;
  }

  public Watching watching() {
    return watching.get();
  }

  @Override
  public void watchingIsKnownAfter(Future<?> begun) {
    awaitWatcher =
        () -> {
          try {
            Waits.forResult(begun, WATCHER_TIMEOUT);
          } catch (ExecutionException | TimeoutException neverBegan) {
            awaitWatcher = () -> {};
          }
        };
  }

  /** Whether the kernel reports this launch's refusals. For a command that has started. */
  public boolean isWatched() {
    awaitWatcher.run();
    return watching().status() == Watching.Status.ON;
  }

  @Override
  public void identifyClients(Function<InetSocketAddress, Optional<String>> programs) {
    callers = client -> new Caller(programs.apply(client), 0);
  }

  @Override
  public void identifyCallers(Function<InetSocketAddress, Caller> callers) {
    this.callers = callers;
  }

  public Caller callerAt(SocketAddress client) {
    return client instanceof InetSocketAddress source ? callers.apply(source) : Caller.UNKNOWN;
  }

  public List<Event> refusals() {
    catchUp.run();
    return list(true);
  }

  public List<Event> activity() {
    catchUp.run();
    return list(false);
  }

  private synchronized List<Event> list(boolean refused) {
    return tallies.values().stream()
        .filter(tally -> (tally.first.verdict() == Verdict.REFUSED) == refused)
        .map(tally -> tally.first.toBuilder().launchId(launchId).count(tally.count).build())
        .toList();
  }

  public synchronized boolean refusalsTruncated() {
    return refusalsTruncated;
  }

  public synchronized boolean activityTruncated() {
    return activityTruncated;
  }

  /** {@code kept} is what the launch's backend keeps. */
  public synchronized SuggestedPolicy suggest(Circumstances launched, Set<Guarantee> kept) {
    if (mode != Mode.MONITOR) {
      throw new IllegalStateException("Only a run under Mode.MONITOR can suggest a policy");
    }
    return SuggestedPolicy.of(launched, kept, beyondPolicy, watching());
  }
}

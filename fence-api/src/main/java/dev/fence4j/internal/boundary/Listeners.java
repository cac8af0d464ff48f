package dev.fence4j.internal.boundary;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.internal.events.EventQueue;
import dev.fence4j.internal.util.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The listeners of a session, to which each command may add its own. A single launch has only its
 * command's. Thread-safe.
 */
public final class Listeners {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  /** What a {@code CommandListener} hears. */
  public interface Listener {
    void started(LaunchPlan plan);

    void event(Event event);

    /** {@code process} is empty for a command that another spawner started. */
    void ended(LaunchPlan plan, Optional<Launches.Started> process);
  }

  /** Starts something whose events go to the given consumer. */
  public interface Starter<T> {
    T start(Consumer<Event> events) throws FenceException;
  }

  private record Subscriber(Listener listener, EventQueue queue) {
    void event(Event event) {
      queue.addEvent(() -> listener.event(event));
    }
  }

  private final Launches launches;
  private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();

  /** Each completes when a command's end has been queued. */
  private final Set<CompletableFuture<?>> endings = ConcurrentHashMap.newKeySet();

  public Listeners(Launches launches) {
    this.launches = launches;
  }

  private Subscriber subscribe(Listener listener) {
    return new Subscriber(listener, new EventQueue(launches.dropped));
  }

  public void add(Listener listener) {
    subscribers.add(subscribe(listener));
  }

  /** Also tells the sandbox's own listener. */
  public void event(Event event) {
    launches.events.accept(event);
    subscribers.forEach(each -> each.event(event));
  }

  public Launches.Started start(Optional<Listener> own, Starter<Launches.Started> starter)
      throws FenceException {
    OfCommand listeners = new OfCommand(own);
    Launches.Started started = starter.start(listeners::event);
    listeners.started(
        started.launch().plan(), started.launch().command().delivered, Optional.of(started));
    return started;
  }

  public ActiveLaunch wrap(Optional<Listener> own, Starter<ActiveLaunch> starter)
      throws FenceException {
    OfCommand listeners = new OfCommand(own);
    ActiveLaunch launch = starter.start(listeners::event);
    listeners.started(launch.plan(), launch.command().cleanedUp, Optional.empty());
    return launch;
  }

  /** Delivers what is waiting, unless a listener takes too long. */
  public void close() {
    try {
      Waits.forResult(
          CompletableFuture.allOf(endings.toArray(CompletableFuture<?>[]::new)), CLOSE_TIMEOUT);
    } catch (ExecutionException | TimeoutException sinkIsBlocked) {
      // That command has no outcome yet.
    }
    subscribers.forEach(each -> each.queue().close());
  }

  /** Keeps one command's start, events and end in that order. */
  private final class OfCommand {
    private final Optional<Subscriber> own;

    /** The events that came while the command was starting. Null once it has. */
    private @Nullable List<Event> early = new ArrayList<>();

    OfCommand(Optional<Listener> listener) {
      own = listener.map(Listeners.this::subscribe);
    }

    synchronized void event(Event event) {
      if (early != null) {
        early.add(event);
      } else {
        Listeners.this.event(event);
        own.ifPresent(each -> each.event(event));
      }
    }

    // Removing an entry does not fail, and each future equals only itself.
    @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
    synchronized void started(
        LaunchPlan plan, CompletableFuture<?> end, Optional<Launches.Started> process) {
      tell(listener -> listener.started(plan));
      List<Event> waiting = requireNonNull(early);
      early = null;
      waiting.forEach(this::event);
      CompletableFuture<?> ending =
          end.thenRun(() -> tell(listener -> listener.ended(plan, process)));
      endings.add(ending);
      ending.thenRun(() -> endings.remove(ending));
    }

    private void tell(Consumer<Listener> call) {
      Stream.concat(subscribers.stream(), own.stream())
          .forEach(each -> each.queue().add(() -> call.accept(each.listener())));
    }
  }
}

package dev.fence4j.tool.internal;

import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Recent;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * The state of each conversation by its id, and the timer that closes idle sessions. Thread-safe.
 */
public final class Conversations implements AutoCloseable {
  /**
   * How many idle conversations keep their directory, and are told that their session was closed.
   */
  private static final int MAX_IDLE = 10_000;

  private final Function<String, ConversationState> factory;
  private final Map<String, ConversationState> active = new HashMap<>();
  private final Recent<String, ConversationState> idle = new Recent<>(MAX_IDLE);
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("fence-conversations"));
  private final Map<String, Integer> callsUnderWay = new HashMap<>();
  private boolean closed;

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the timer is shut down.
  public Conversations(
      Function<String, ConversationState> factory, Optional<Duration> idleTimeout) {
    this.factory = factory;
    idleTimeout.ifPresent(
        limit -> {
          long period = Math.max(1, limit.toMillis() / 4);
          timer.scheduleWithFixedDelay(
              () -> closeIdle(limit), period, period, TimeUnit.MILLISECONDS);
        });
  }

  /** Something to do with one conversation. */
  public interface Use<T, E extends Exception> {
    T with(ConversationState state) throws E;
  }

  /** Empty once these are closed. */
  public <T, E extends Exception> Optional<T> use(String id, Use<T, E> use) throws E {
    ConversationState state;
    synchronized (this) {
      if (closed) {
        return Optional.empty();
      }
      state =
          active.computeIfAbsent(id, key -> idle.remove(key).orElseGet(() -> factory.apply(key)));
      callsUnderWay.merge(id, 1, Integer::sum);
    }
    try {
      return Optional.of(use.with(state));
    } finally {
      synchronized (this) {
        callsUnderWay.computeIfPresent(id, (key, count) -> count == 1 ? null : count - 1);
      }
    }
  }

  private synchronized Map<String, ConversationState> active() {
    return Map.copyOf(active);
  }

  private void closeIdle(Duration limit) {
    active()
        .forEach(
            (id, state) -> {
              if (state.closeIfIdle(limit)) {
                setAside(id, state);
              }
            });
  }

  /** Not if a call has come meanwhile, since that may have opened a session again. */
  private synchronized void setAside(String id, ConversationState state) {
    if (!callsUnderWay.containsKey(id) && !state.hasSession() && active.remove(id, state)) {
      idle.put(id, state);
    }
  }

  public void close(String id) {
    ConversationState state;
    synchronized (this) {
      idle.remove(id);
      state = active.remove(id);
    }
    if (state != null) {
      state.close();
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    timer.shutdown();
    active().keySet().forEach(this::close);
  }
}

package dev.fence4j.proxy.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.spi.SessionHosts;
import dev.fence4j.internal.util.Log;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Asks the decider once per host. Only {@link #answer} and {@link #asksSession} may be called off
 * the loop.
 */
public final class DecisionCache {
  /** A client that invents names must not cause unlimited memory use, or unlimited questions. */
  public static final int MAX_HOSTS = 1024;

  private record Pending(Set<Runnable> waiters, Runnable cancelTimeout) {}

  private final Map<String, Ruling> answers = new ConcurrentHashMap<>();
  private final Map<String, Pending> pending = new HashMap<>();
  private final FilterSettings settings;
  private final ProxyRequest request;
  private final Executor workers;
  private final Executor loop;
  private final UnaryOperator<Runnable> timeout;

  /** {@code timeout} schedules a task for when the decider is late, and returns what cancels it. */
  public DecisionCache(
      FilterSettings settings,
      ProxyRequest request,
      Executor workers,
      Executor loop,
      UnaryOperator<Runnable> timeout) {
    this.settings = settings;
    this.request = request;
    this.workers = workers;
    this.loop = loop;
    this.timeout = timeout;
  }

  Optional<Ruling> answer(String host) {
    return Optional.ofNullable(answers.get(host));
  }

  /** A session that asks takes the place of the sandbox's decider. */
  boolean asksSession() {
    return request.session().filter(SessionHosts::asks).isPresent();
  }

  /** Arranges to run {@code waiter} once there is an answer; false if there will be none. */
  public boolean await(Endpoint target, Caller caller, Runnable waiter) {
    String host = target.host();
    Pending question = pending.get(host);
    if (question == null) {
      if (answers.size() + pending.size() >= MAX_HOSTS) {
        return false;
      }
      Ruling overdue =
          Ruling.refuse(HostRules.UNLISTED + ", and the decider did not answer in time");
      question = new Pending(new LinkedHashSet<>(), timeout.apply(() -> settle(host, overdue)));
      pending.put(host, question);
      workers.execute(() -> ask(target, caller));
    }
    question.waiters().add(waiter);
    return true;
  }

  public void stopWaiting(String host, Runnable waiter) {
    Pending question = pending.get(host);
    if (question != null) {
      question.waiters().remove(waiter);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last step takes every outcome.
  private void ask(Endpoint target, Caller caller) {
    String host = target.host();
    CompletableFuture.completedFuture(asksSession())
        .thenCompose(
            ofSession ->
                ofSession
                    ? request.session().orElseThrow().ask(target, caller)
                    : requireNonNull(settings.decider()).apply(host, request.launchId()))
        .handle(DecisionCache::toRuling)
        .thenAccept(ruling -> loop.execute(() -> settle(host, ruling)));
  }

  private static Ruling toRuling(@Nullable Boolean approved, @Nullable Throwable failure) {
    if (failure != null) {
      Log.warn("The decider failed, so its host is refused", failure);
      return Ruling.refuse(HostRules.UNLISTED + ", and the decider failed");
    }
    return approved != null && approved
        ? Ruling.allow("approved by the decider")
        : Ruling.refuse(HostRules.DECLINED);
  }

  private void settle(String host, Ruling ruling) {
    answers.put(host, ruling);
    Pending question = pending.remove(host);
    if (question != null) {
      question.cancelTimeout().run();
      question.waiters().forEach(Runnable::run);
    }
  }

  public void close() {
    pending.values().forEach(question -> question.cancelTimeout().run());
    pending.clear();
  }
}

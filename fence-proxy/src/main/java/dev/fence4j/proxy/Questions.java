package dev.fence4j.proxy;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Asks the decider once per host and remembers its answers. Runs on the loop but for {@link
 * #answer}.
 */
final class Questions {
  /** A client that invents names must not grow memory, or question the user, without end. */
  static final int MAX_HOSTS = 1024;

  private record Pending(Set<Runnable> waiters, Loop.Timer timer) {}

  private final Map<String, Decision> answers = new ConcurrentHashMap<>();
  private final Map<String, Pending> pending = new HashMap<>();
  private final Workers workers = new Workers("fence-proxy-decider");
  private final Settings settings;
  private final Optional<String> launchId;

  Questions(Settings settings, Optional<String> launchId) {
    this.settings = settings;
    this.launchId = launchId;
  }

  Optional<Decision> answer(String host) {
    return Optional.ofNullable(answers.get(host));
  }

  /** Has {@code waiter} run once there is an answer; false if there will be none. */
  boolean await(String host, Runnable waiter) {
    Decider decider = settings.decider();
    Pending question = pending.get(host);
    if (question == null) {
      if (decider == null || answers.size() + pending.size() >= MAX_HOSTS) {
        return false;
      }
      Decision silence =
          Decision.refuse("not on the allow list, and the decider did not answer in time");
      question =
          new Pending(
              new LinkedHashSet<>(),
              Loop.after(settings.deciderTimeout().toNanos(), () -> settle(host, silence)));
      pending.put(host, question);
      workers.execute(() -> ask(decider, host));
    }
    question.waiters().add(waiter);
    return true;
  }

  void stopWaiting(String host, Runnable waiter) {
    Pending question = pending.get(host);
    if (question != null) {
      question.waiters().remove(waiter);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The last step takes every outcome.
  private void ask(Decider decider, String host) {
    CompletableFuture.completedFuture(new Decider.Question(host, launchId))
        .thenCompose(decider::decide)
        .handle(Questions::toDecision)
        .thenAccept(decision -> Loop.execute(() -> settle(host, decision)));
  }

  private static Decision toDecision(@Nullable Boolean approved, @Nullable Throwable failure) {
    if (failure != null) {
      Loop.LOG.log(Level.WARNING, "The decider failed, so its host is refused", failure);
      return Decision.refuse("not on the allow list, and the decider failed");
    }
    return approved != null && approved
        ? Decision.allow("approved by the decider")
        : Decision.refuse("not on the allow list, and the decider declined");
  }

  private void settle(String host, Decision decision) {
    answers.put(host, decision);
    Pending question = pending.remove(host);
    if (question != null) {
      question.timer().cancel();
      question.waiters().forEach(Runnable::run);
    }
  }

  void close() {
    pending.values().forEach(question -> question.timer().cancel());
    pending.clear();
    workers.close();
  }
}

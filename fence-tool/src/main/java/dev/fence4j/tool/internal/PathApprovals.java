package dev.fence4j.tool.internal;

import dev.fence4j.Advice;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.tool.AccessRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/**
 * Asks the person about the paths that failed commands needed, each only once, and keeps the
 * answers for the conversation's later sessions. Hosts are asked about by the session, while a
 * command waits.
 */
final class PathApprovals {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);
  private static final Set<String> KINDS =
      Set.of(Advice.Allowance.READ, Advice.Allowance.WRITE, Advice.Allowance.WORKSPACE);

  private final Optional<String> conversation;
  private final Optional<Function<AccessRequest, CompletionStage<Boolean>>> approver;
  private final List<Advice.Allowance> approved = new ArrayList<>();
  private final Set<String> asked = new HashSet<>();

  PathApprovals(
      Optional<String> conversation,
      Optional<Function<AccessRequest, CompletionStage<Boolean>>> approver) {
    this.conversation = conversation;
    this.approver = approver;
  }

  /** Adds a note for the model on each answer, and returns whether any was a yes. */
  boolean askAbout(Outcome outcome, String command, List<String> notes)
      throws InterruptedException {
    if (approver.isEmpty()) {
      return false;
    }
    int before = approved.size();
    for (Advice advice : outcome.advice()) {
      Advice.Allowance wanted =
          advice.allowance().filter(each -> KINDS.contains(each.kind())).orElse(null);
      if (wanted != null && asked.add(wanted.kind() + " " + wanted.value())) {
        boolean yes =
            isApproved(AccessRequest.of(conversation, command, wanted.kind(), wanted.value()));
        notes.add(
            "The user %s %s %s."
                .formatted(
                    yes ? "allowed" : "did not allow", wanted.kind(), Text.quoted(wanted.value())));
        if (yes) {
          approved.add(wanted);
        }
      }
    }
    return approved.size() > before;
  }

  private boolean isApproved(AccessRequest request) throws InterruptedException {
    try {
      CompletionStage<Boolean> answer = approver.orElseThrow().apply(request);
      return Boolean.TRUE.equals(
          answer.toCompletableFuture().get(TIMEOUT.toSeconds(), TimeUnit.SECONDS));
    } catch (ExecutionException | TimeoutException | RuntimeException e) {
      Log.warn("No answer came about a path, so it stays closed: " + e);
      return false;
    }
  }

  /** The policy with each path that has been approved. */
  Policy addTo(Policy policy) {
    Policy widened = policy;
    for (Advice.Allowance allowance : approved) {
      widened = allowance.applyTo(widened);
    }
    return widened;
  }
}

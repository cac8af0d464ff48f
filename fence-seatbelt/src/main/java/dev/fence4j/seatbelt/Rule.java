package dev.fence4j.seatbelt;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One rule of a profile. It matches if any of its filters does.
 *
 * <p>In Seatbelt, a rule with no filters matches everything. Here such a rule has no list at all. A
 * list that happens to be empty matches nothing, and its rule is not printed.
 *
 * @param reason printed as a comment, so never a user's text
 */
record Rule(Action action, List<String> operations, Optional<List<Filter>> filters, String reason) {
  static final String DEFAULT = "default";
  static final String READ = "file-read*";
  static final String WRITE = "file-write*";

  /** What a rule does with an access. */
  enum Action {
    ALLOW,
    /** Allows, and logs. */
    REPORT,
    DENY
  }

  static Rule always(Action action, String reason, String... operations) {
    return new Rule(action, List.of(operations), Optional.empty(), reason);
  }

  static Rule allow(String reason, List<Filter> filters, String... operations) {
    return new Rule(Action.ALLOW, List.of(operations), Optional.of(filters), reason);
  }

  static Rule deny(String reason, List<Filter> filters, String... operations) {
    return new Rule(Action.DENY, List.of(operations), Optional.of(filters), reason);
  }

  /** Its filters that compare a string, such as a path. */
  Stream<Filter.Text> texts() {
    return filters.orElse(List.of()).stream()
        .filter(Filter.Text.class::isInstance)
        .map(Filter.Text.class::cast);
  }

  boolean matchesNothing() {
    return filters.filter(List::isEmpty).isPresent();
  }

  /** Whether the last rule that matches allows this. */
  static boolean allows(List<Rule> rules, String operation, String target) {
    for (int i = rules.size() - 1; i >= 0; i--) {
      if (rules.get(i).matches(operation, target)) {
        return rules.get(i).action != Action.DENY;
      }
    }
    return false;
  }

  private boolean matches(String operation, String target) {
    return operations.stream().anyMatch(own -> covers(own, operation))
        && filters.map(any -> any.stream().anyMatch(one -> one.matches(target))).orElse(true);
  }

  /** Some names, such as {@code ipc-posix-shm}, stand for a family without a star. */
  private static boolean covers(String own, String operation) {
    String family = own.endsWith("*") ? own.substring(0, own.length() - 1) : own + "-";
    return own.equals(DEFAULT) || own.equals(operation) || operation.startsWith(family);
  }
}

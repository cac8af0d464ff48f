package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A policy's tag for the rules that toolchains and presets have added to it. No pattern starts at
 * such a grant: a package cache can hold a million files, and test data named like a secret.
 */
public record ToolGrants(Set<PathRule> rules) {
  /** The tag for what {@code whole} has beyond the user's own policy. */
  public static ToolGrants addedTo(Policy own, Policy whole) {
    Set<PathRule> added = new HashSet<>(whole.pathRules());
    own.pathRules().forEach(added::remove);
    return new ToolGrants(Set.copyOf(added));
  }

  /** The policy's other grants, without its workspaces. */
  public static List<PathRule> othersIn(Policy policy) {
    return policy.pathRules().stream()
        .filter(rule -> rule.kind().isGrant())
        .filter(
            rule ->
                policy.tags().stream()
                    .noneMatch(
                        tag -> tag instanceof ToolGrants tools && tools.rules.contains(rule)))
        .toList();
  }
}

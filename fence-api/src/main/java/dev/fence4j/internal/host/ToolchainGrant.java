package dev.fence4j.internal.host;

import dev.fence4j.Policy;

/** The grant by which a policy shows that its launch has a toolchain. */
public final class ToolchainGrant {
  private ToolchainGrant() {}

  public static String reason(String toolchain) {
    return toolchain + ": this run's caches";
  }

  public static boolean isIn(Policy policy, String toolchain) {
    String reason = reason(toolchain);
    return policy.pathRules().stream().anyMatch(rule -> rule.reason().equals(reason));
  }
}

package dev.fence4j.internal.host;

import dev.fence4j.Policy;
import java.nio.file.Files;

/** The grant by which a policy shows that its launch has a toolchain. */
public final class ToolchainGrant {
  /** Marks a read-only folder that gets a link for each toolchain which a session sets up later. */
  public static final String LINKS = "the names of the toolchains' folders";

  private ToolchainGrant() {}

  public static String reason(String toolchain) {
    return toolchain + ": this run's caches";
  }

  public static boolean isIn(Policy policy, String toolchain) {
    String reason = reason(toolchain);
    return policy.pathRules().stream()
        .anyMatch(
            rule ->
                rule.reason().equals(reason)
                    || (rule.reason().equals(LINKS)
                        && Files.isSymbolicLink(rule.path().resolve(toolchain))));
  }
}

package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A policy's tag for what a toolchain has granted, which a backend on another machine treats apart.
 *
 * @param reasons those of its read grants. Such a folder holds the host's programs or caches
 * @param own the folders that Fence made for it, and removes with the run
 */
public record ToolchainFolders(Set<String> reasons, Set<Path> own) {
  public static ToolchainFolders of(Policy grants, Path... own) {
    return new ToolchainFolders(
        grants.pathRules().stream()
            .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_READ)
            .map(PathRule::reason)
            .collect(Collectors.toSet()),
        Set.of(own));
  }

  /** All of a policy's together. */
  public static ToolchainFolders in(Policy policy) {
    ToolchainFolders all = new ToolchainFolders(new HashSet<>(), new HashSet<>());
    for (Object tag : policy.tags()) {
      if (tag instanceof ToolchainFolders some) {
        all.reasons.addAll(some.reasons);
        all.own.addAll(some.own);
      }
    }
    return all;
  }
}

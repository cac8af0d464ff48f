package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The paths that a policy opens for writing, as it spells them. */
public final class WriteGrants {
  private WriteGrants() {}

  /** The workspaces, then the other write grants. */
  public static List<Path> of(Policy policy) {
    return Stream.concat(
            policy.workspaces().stream(),
            policy.pathRules().stream()
                .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
                .map(PathRule::path))
        .toList();
  }
}

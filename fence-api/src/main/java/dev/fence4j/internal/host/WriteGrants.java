package dev.fence4j.internal.host;

import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The paths that a policy opens for writing, as it spells them. */
public final class WriteGrants {
  private WriteGrants() {}

  /** The workspaces, then the other write grants. */
  public static List<Path> of(Policy policy) {
    List<Path> grants = new ArrayList<>(policy.workspaces());
    for (PathRule rule : policy.pathRules()) {
      if (rule.kind() == PathRule.Kind.ALLOW_WRITE) {
        grants.add(rule.path());
      }
    }
    return grants;
  }
}

package dev.fence4j.internal.policy;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.BuiltInDeny;

/** A deny of the host's that holds for every launch, and that no grant or toleration lifts. */
public record SandboxWideDeny(PathRule deny, boolean isFile) {
  BuiltInDeny builtIn() {
    return new BuiltInDeny(deny.path(), deny.reason(), isFile ? "" : null, false);
  }
}

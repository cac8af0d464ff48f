package dev.fence4j.internal.policy;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.BuiltInDeny;

/** A deny that the host sets for every launch. No grant or tolerated gap lifts it. */
public record SandboxWideDeny(PathRule deny, boolean isFile) {
  BuiltInDeny builtIn() {
    return new BuiltInDeny(deny.path(), deny.reason(), isFile ? "" : null, false);
  }
}

package dev.fence4j.internal.files;

import dev.fence4j.PathRule;

/** A deny of the host's that holds for every launch, and that no grant or toleration lifts. */
public record Reserved(PathRule deny, boolean isFile) {
  Guarded guarded() {
    return new Guarded(deny.path(), deny.reason(), isFile ? "" : null, false);
  }
}

package dev.fence4j.internal.policy;

import dev.fence4j.PathRule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What Fence and the host deny to every launch. No grant or tolerated gap opens these. */
final class OwnPaths {
  final Set<Path> folders = new HashSet<>();

  /** The symlinks on the way to the host's paths. */
  final Set<Path> links = new HashSet<>();

  /** The host's denies, as it gave them. */
  final List<PathRule> denies = new ArrayList<>();
}

package dev.fence4j.docker.internal.render;

import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.spi.GeneratedFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** A container's mounts as they are worked out, with their files, variables and warnings. */
final class Layout {
  /** By target, so that no path is mounted twice and parents come first. */
  final NavigableMap<Path, Mount> mounts = new TreeMap<>();

  final List<GeneratedFile> files = new ArrayList<>();
  final List<String> warnings = new ArrayList<>();
  final Map<String, String> variables = new TreeMap<>();

  void put(Mount mount) {
    mounts.put(mount.target(), mount);
  }

  /** The nearest mount at or above a path. Where there is none, the image shows. */
  Optional<Mount> at(Path path) {
    for (Path step = path; step != null; step = step.getParent()) {
      Mount mount = mounts.get(step);
      if (mount != null) {
        return Optional.of(mount);
      }
    }
    return Optional.empty();
  }

  Optional<Mount> above(Path path) {
    return Optional.ofNullable(path.getParent()).flatMap(this::at);
  }

  boolean showsHost(Path path) {
    return at(path).filter(Mount::showsHost).isPresent();
  }

  /**
   * Finds a mount that a new one at this path would hide or be inside. Inside a bind mount, the
   * engine would create the mount point on the host, as root.
   */
  Optional<Mount> inTheWayOf(Path path) {
    return at(path)
        .filter(mount -> mount.source().isPresent() || mount.target().equals(path))
        .or(() -> mounts.values().stream().filter(m -> m.target().startsWith(path)).findFirst());
  }
}

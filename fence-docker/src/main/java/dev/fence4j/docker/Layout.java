package dev.fence4j.docker;

import dev.fence4j.spi.GeneratedFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** A container's mounts while they are being worked out, with what goes with them. */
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
   * A mount that one more at this path would hide, or lie in. The engine would make the mount point
   * there, on the host and as root.
   */
  Optional<Mount> inTheWayOf(Path path) {
    return at(path)
        .filter(mount -> mount.source().isPresent() || mount.target().equals(path))
        .or(() -> mounts.values().stream().filter(m -> m.target().startsWith(path)).findFirst());
  }
}

package dev.fence4j.docker.internal.render;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Where the host has file systems mounted. Before version 25, the engine leaves a file system
 * writable when it is mounted inside a read-only bind mount.
 *
 * @param aboveUnnamed for each mount point that this JVM cannot name, the nearest folder that it
 *     can
 */
record HostMounts(List<Path> points, List<Path> aboveUnnamed) {
  static HostMounts of(MountInfo table) {
    List<Path> points = new ArrayList<>();
    List<Path> aboveUnnamed = new ArrayList<>();
    for (Path point : table.points()) {
      Path named = point;
      while (!FileNames.canSpell(named)) {
        named = Objects.requireNonNull(named.getParent());
      }
      (named.equals(point) ? points : aboveUnnamed).add(named);
    }
    return new HostMounts(List.copyOf(points), List.copyOf(aboveUnnamed));
  }

  /** Gives each file system that shows in a read-only bind a read-only bind of its own. */
  void seal(Layout layout) throws FenceException {
    List<Mount> seals = new ArrayList<>();
    for (Mount mount : layout.mounts.values()) {
      if (mount.writable()) {
        continue;
      }
      for (Path folder : aboveUnnamed) {
        if (shownAt(folder, mount, layout).isPresent()) {
          throw Remedies.badPath(
              "A file system is mounted beneath "
                  + Text.quoted(folder)
                  + " under a name that this JVM cannot spell, so it cannot be made read-only.",
              "Run the JVM in a UTF-8 locale, rename that mount point, or leave it out of view.");
        }
      }
      for (Path point : points) {
        shownAt(point, mount, layout)
            .filter(target -> !target.equals(mount.target()))
            .map(target -> Mount.bind(point, target, false, "a file system in a read-only folder"))
            .ifPresent(seals::add);
      }
    }
    seals.forEach(layout::put);
  }

  /** Where this mount shows a path of the host, unless a deeper mount lies over it. */
  private static Optional<Path> shownAt(Path onHost, Mount mount, Layout layout) {
    return mount
        .source()
        .filter(onHost::startsWith)
        .map(source -> mount.target().resolve(source.relativize(onHost)))
        .filter(target -> layout.at(target).orElseThrow().target().equals(mount.target()));
  }
}

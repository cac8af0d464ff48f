package dev.fence4j.docker.internal.render;

import dev.fence4j.docker.internal.container.Mount;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.PrivateTmp;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Puts a container's /tmp and home in the launch's folder. An engine on this machine would keep
 * them in the host's memory.
 */
final class ScratchFolders {
  private final WrapRequest request;
  private final Layout layout;

  /** The host's folder for each such folder of the container. */
  private final Map<Path, Path> sources = new HashMap<>();

  /** The host's folders that lie between one of those and a mount point in it. */
  private final NavigableSet<Path> between = new TreeSet<>();

  private ScratchFolders(WrapRequest request, Layout layout) {
    this.request = request;
    this.layout = layout;
  }

  /** Changes the layout, and returns what makes the folders. */
  static List<Companion> putOnDisk(WrapRequest request, Layout layout, boolean isRoot) {
    ScratchFolders folders = new ScratchFolders(request, layout);
    List<Mount> mounts = List.copyOf(layout.mounts.values());
    mounts.stream()
        .filter(each -> each.source().isEmpty() && each.writable())
        .forEach(folders::move);
    if (!isRoot) {
      mounts.forEach(each -> folders.leadTo(each.target(), layout.above(each.target())));
      folders.leadTo(request.directory(), layout.at(request.directory()));
    }
    List<Companion> makers = new ArrayList<>();
    if (folders.sources.containsKey(MountPlan.TMP)) {
      makers.add(PrivateTmp.maker(request));
    }
    makers.add(
        observer -> {
          folders.make();
          return () -> {};
        });
    return makers;
  }

  private void move(Mount mount) {
    Path source =
        mount.target().equals(MountPlan.TMP)
            ? PrivateTmp.of(request)
            : request.folder().resolve("scratch-" + sources.size());
    sources.put(mount.target(), source);
    layout.put(Mount.bind(source, mount.target(), true, mount.reason()));
  }

  /** The engine would make the folders on the way as root, and this user could not empty them. */
  private void leadTo(Path target, Optional<Mount> holder) {
    Path source = holder.map(mount -> sources.get(mount.target())).orElse(null);
    if (source == null) {
      return;
    }
    Path inside = holder.orElseThrow().target().relativize(target);
    for (Path at = inside.getParent(); at != null; at = at.getParent()) {
      between.add(source.resolve(at));
    }
  }

  private void make() throws IOException {
    for (Path source : sources.values()) {
      Files.createDirectories(source);
    }
    for (Path folder : between) {
      Files.createDirectories(folder);
    }
    // A write beside a grant must fail, and not vanish with the launch.
    for (Path folder : between.descendingSet()) {
      Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("r-xr-xr-x"));
    }
  }
}

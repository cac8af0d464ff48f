package dev.fence4j.srt;

import static dev.fence4j.launcher.MountTable.DEV;
import static dev.fence4j.launcher.MountTable.DEVICES;
import static dev.fence4j.launcher.MountTable.PROC;
import static dev.fence4j.launcher.MountTable.ROOT;
import static dev.fence4j.launcher.MountTable.TMP;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The four lists that make srt mount what a launch's file rules say. */
final class LinuxLayout {
  final Settings settings = new Settings();
  final boolean privateTmp;

  /** The empty folders that stand for hidden ones. srt leaves them writable, to no effect. */
  final Set<Path> scaffolds = new TreeSet<>();

  /** Each deny that is a mount on a file of the host's, with its kind for the launcher's guard. */
  final Map<Path, String> guarded = new LinkedHashMap<>();

  private final FileRules files;
  private final Map<Path, Region> regions = new HashMap<>();
  private final Map<Path, Access> mounts = new HashMap<>(Map.of(ROOT, Access.READ));
  private Optional<Path> buriedFile = Optional.empty();

  /**
   * Lays a launch out, with a {@code /tmp} of its own where srt can give it one.
   *
   * @param needed what must be readable for the command to be started
   */
  static LinuxLayout of(WrapRequest request, Collection<Path> needed) throws FenceException {
    Set<Path> granted = grants(request.files());
    LinuxLayout layout = new LinuxLayout(request, granted, needed, !granted.contains(TMP));
    if (layout.buriedFile.isPresent()) {
      layout = new LinuxLayout(request, granted, needed, false);
    }
    if (layout.buriedFile.isPresent()) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "srt cannot grant writing the single file %s in a folder that is readable only by a grant."
              .formatted(Text.quoted(layout.buriedFile.get())),
          "Grant writing a folder that holds it, or choose another backend.");
    }
    return layout;
  }

  private static Set<Path> grants(FileRules files) throws FenceException {
    Set<Path> granted = new TreeSet<>();
    for (PathRule rule : files.rules()) {
      Path path = rule.path();
      if (!isPrivate(path)) {
        if (rule.kind().isGrant()) {
          granted.add(path);
        }
      } else if (!rule.kind().isGrant() || !DEVICES.contains(path)) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "srt gives a launch its own /proc and /dev, so it cannot " + rule + ".",
            "Remove that rule, or choose another backend.");
      }
    }
    return granted;
  }

  static boolean isPrivate(Path path) {
    return path.startsWith(DEV) || path.startsWith(PROC);
  }

  private LinuxLayout(
      WrapRequest request, Set<Path> granted, Collection<Path> needed, boolean privateTmp)
      throws FenceException {
    this.privateTmp = privateTmp;
    files = request.files();
    files.regions().forEach(region -> regions.put(region.path(), region));
    Set<Path> points = new TreeSet<>(regions.keySet());
    points.addAll(files.pins());
    // These need nothing where the host's tree shows, but do under the private /tmp.
    points.addAll(granted);
    points.add(request.directory());
    request.program().ifPresent(points::add);
    points.addAll(needed);
    if (files.access(ROOT) == Access.NONE) {
      points.addAll(topLevel());
    }
    if (privateTmp) {
      points.remove(TMP);
      settings.denyRead.add(TMP);
      mounts.put(TMP, Access.NONE);
      if (files.rules().stream().anyMatch(rule -> rule.path().equals(TMP))) {
        scaffolds.add(TMP);
      }
    }
    for (Path path : points) {
      if (!path.equals(ROOT) && !isPrivate(path)) {
        Access access = files.access(path);
        place(path, access == Access.NONE && needed.contains(path) ? Access.READ : access);
      }
    }
  }

  /** srt would list a hidden root itself, and then we would not know what it has mounted. */
  private static Set<Path> topLevel() throws FenceException {
    Set<Path> entries = new TreeSet<>();
    try (DirectoryStream<Path> root =
        Files.newDirectoryStream(ROOT, entry -> !Files.isSymbolicLink(entry))) {
      root.forEach(entries::add);
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH, "Cannot list / to hide it.", "Choose another backend.", e);
    }
    return entries;
  }

  private void place(Path path, Access wanted) {
    Path above = mountAbove(path);
    Access current = accessAt(above);
    if (wanted == current && !files.pins().contains(path)) {
      return;
    }
    if (privateTmp && above.equals(TMP) && path.getNameCount() > 2) {
      // Otherwise a write beside the grant would seem to succeed, and then vanish.
      scaffolds.add(TMP.resolve(path.getName(1)));
    }
    mounts.put(path, wanted);
    switch (wanted) {
      case NONE -> {
        settings.denyRead.add(path);
        guarded.put(path, current == Access.WRITE ? "hidden" : "if-present");
        if (isFolder(path)) {
          scaffolds.add(path);
        }
      }
      case READ -> {
        if (current == Access.WRITE) {
          settings.denyWrite.add(path);
          guarded.put(path, "read-only");
        } else {
          settings.allowRead.add(path);
        }
      }
      case WRITE -> grantWrite(path, above);
    }
  }

  /**
   * In a hidden folder srt mounts the write grants first and the read grants over them. Hiding the
   * write grant as well makes srt mount it once more, on top.
   */
  private void grantWrite(Path path, Path above) {
    settings.allowWrite.add(path);
    if (!settings.allowRead.contains(above)) {
      return;
    }
    if (isFolder(path)) {
      settings.denyRead.add(path);
    } else {
      buriedFile = Optional.of(path);
    }
  }

  boolean isFolder(Path path) {
    Region region = regions.get(path);
    return region != null ? region.isFolder() : !Files.isRegularFile(path);
  }

  /** Whether the host's entry of this name is missing inside, with no mount to stand for it. */
  boolean isOutOfView(Path path) {
    return !mounts.containsKey(path) && accessAt(mountAbove(path)) == Access.NONE;
  }

  private Access accessAt(Path mount) {
    return mounts.getOrDefault(mount, Access.READ);
  }

  private Path mountAbove(Path path) {
    Path above = path.getParent();
    while (above != null && !mounts.containsKey(above)) {
      above = above.getParent();
    }
    return above != null ? above : ROOT;
  }
}

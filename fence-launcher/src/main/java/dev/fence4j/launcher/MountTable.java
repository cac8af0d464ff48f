package dev.fence4j.launcher;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The fewest mounts that give a launch its file rules, parents first. A pure computation. */
public final class MountTable {
  public static final Path ROOT = Path.of("/");
  public static final Path TMP = Path.of("/tmp");
  public static final Path DEV = Path.of("/dev");
  public static final Path PROC = Path.of("/proc");

  /** What a private {@code /dev} holds of the host's. */
  public static final List<Path> DEVICES =
      Stream.of("full", "null", "random", "tty", "urandom", "zero").map(DEV::resolve).toList();

  /** What is mounted. */
  public enum Kind {
    READ_ONLY,
    WRITABLE,
    /** An unreadable file or folder over a denied one. */
    MASK,
    /** An empty read-only folder that holds only the way to deeper mounts. */
    SCAFFOLD,
    /** The launch's own /tmp, /dev or /proc, or an image's root. */
    PRIVATE;

    boolean showsHost() {
      return this == READ_ONLY || this == WRITABLE;
    }
  }

  public record Mount(Path path, Kind kind, boolean isFolder) {
    Mount(Path path, Kind kind) {
      this(path, kind, true);
    }
  }

  private final FileRules files;
  private final Map<Path, Region> regions = new HashMap<>();
  private final Set<Path> absent = new HashSet<>();
  private final NavigableMap<Path, Mount> mounts = new TreeMap<>();
  private final Map<Path, Path> links = new LinkedHashMap<>();
  private final Set<Path> emptyFolders = new HashSet<>();

  /** Over the host's whole tree. */
  public MountTable(WrapRequest request, Path launcher) throws FenceException {
    this(request, launcher, grants(request.files()), false);
  }

  /** Over an image, through which the host shows only at these paths and beneath them. */
  public static MountTable overImage(WrapRequest request, Path launcher, Set<Path> shown) {
    return new MountTable(request, launcher, shown, true);
  }

  private MountTable(WrapRequest request, Path launcher, Set<Path> granted, boolean overImage) {
    files = request.files();
    for (Region region : files.regions()) {
      if (region.exists() || region.needsPlaceholder()) {
        regions.put(region.path(), region);
      } else {
        absent.add(region.path());
      }
    }
    NavigableSet<Path> points = new TreeSet<>(regions.keySet());
    points.addAll(files.pins());
    // These need no mount where the host's tree shows, but do under a private folder.
    points.addAll(granted);
    if (overImage) {
      points.remove(ROOT);
      mounts.put(ROOT, new Mount(ROOT, Kind.PRIVATE));
    } else {
      points.add(request.directory());
      request.program().ifPresent(points::add);
    }

    for (Path path : Set.of(TMP, DEV, PROC)) {
      if (!path.equals(TMP) || !granted.contains(TMP)) {
        points.remove(path);
        boolean denied =
            path.equals(TMP) && files.rules().stream().anyMatch(rule -> rule.path().equals(TMP));
        mounts.put(path, new Mount(path, denied ? Kind.SCAFFOLD : Kind.PRIVATE));
      }
    }
    for (Path path : points) {
      boolean leftOut = overImage && !granted.contains(path) && !above(path).kind().showsHost();
      if (!path.startsWith(PROC) && !leftOut) {
        place(path);
      }
    }
    if (above(launcher).kind() != Kind.READ_ONLY) {
      makeWayTo(launcher);
      mounts.put(launcher, new Mount(launcher, Kind.READ_ONLY, false));
    }
    keepDirectoryAndLinks(request.directory());
  }

  private static Set<Path> grants(FileRules files) throws FenceException {
    Set<Path> granted = new HashSet<>();
    for (PathRule rule : files.rules()) {
      boolean wholeDev = rule.path().equals(DEV) && rule.kind() != PathRule.Kind.ALLOW_READ;
      if (rule.path().startsWith(PROC) || wholeDev) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "bubblewrap gives a launch its own /proc and /dev, so it cannot " + rule + ".",
            "Remove that rule. A single device can be granted or denied.");
      }
      if (rule.kind().isGrant()) {
        granted.add(rule.path());
      }
    }
    return granted;
  }

  private void place(Path path) {
    Region region = regions.get(path);
    boolean isFolder = region == null || region.isFolder();
    Access access = files.access(path);
    if (path.equals(ROOT)) {
      mounts.put(ROOT, new Mount(ROOT, access == Access.NONE ? Kind.SCAFFOLD : kindOf(access)));
      return;
    }
    Mount above = above(path);
    if (access == Access.NONE) {
      // The private /dev holds some of the host's devices under their own names.
      if (region != null && (above.kind().showsHost() || above.path().equals(DEV))) {
        mounts.put(path, new Mount(path, Kind.MASK, isFolder));
      }
    } else if (above.kind() != kindOf(access) || files.pins().contains(path)) {
      makeWayTo(path);
      mounts.put(path, new Mount(path, kindOf(access), isFolder));
    }
  }

  private static Kind kindOf(Access access) {
    return access == Access.WRITE ? Kind.WRITABLE : Kind.READ_ONLY;
  }

  /** Turns whatever hides {@code path} into something that an entry can be made in. */
  private void makeWayTo(Path path) {
    Mount above = above(path);
    if (above.kind() == Kind.MASK) {
      mounts.put(above.path(), new Mount(above.path(), Kind.SCAFFOLD));
    } else if (above.kind() == Kind.PRIVATE
        && above.path().equals(TMP)
        && path.getNameCount() > 2) {
      // Otherwise a write beside the grant would seem to succeed, and then vanish.
      Path top = TMP.resolve(path.getName(1));
      mounts.put(top, new Mount(top, Kind.SCAFFOLD));
    }
  }

  private void keepDirectoryAndLinks(Path directory) {
    if (files.access(directory) == Access.NONE && !directory.startsWith(PROC)) {
      Mount own = mounts.get(directory);
      if (own == null) {
        makeWayTo(directory);
        emptyFolders.add(directory);
      } else if (own.kind() == Kind.MASK) {
        mounts.put(directory, new Mount(directory, Kind.SCAFFOLD));
      }
    }
    files
        .links()
        .forEach(
            (link, text) -> {
              if (!above(link).kind().showsHost()
                  && !link.startsWith(DEV)
                  && !link.startsWith(PROC)) {
                makeWayTo(link);
                links.put(link, text);
              }
            });
  }

  /** The nearest mount strictly above a path other than the root. */
  public Mount above(Path path) {
    for (Path at = path.getParent(); at != null; at = at.getParent()) {
      Mount mount = mounts.get(at);
      if (mount != null) {
        return mount;
      }
    }
    throw new IllegalStateException("Nothing is mounted above " + path);
  }

  /** Whether the path is missing from a folder of the host's that the launch can see. */
  public boolean cannotMask(Path path) {
    return absent.contains(path) && above(path).kind().showsHost();
  }

  public boolean isPrivate(Path path) {
    return mounts.containsKey(path) && mounts.get(path).kind() == Kind.PRIVATE;
  }

  public Collection<Mount> mounts() {
    return mounts.values();
  }

  /** Symlinks to make again where the host's are hidden, with their text. */
  public Map<Path, Path> links() {
    return links;
  }

  /** Folders to make so that the command can start in one that it may not read. */
  public Set<Path> emptyFolders() {
    return emptyFolders;
  }
}

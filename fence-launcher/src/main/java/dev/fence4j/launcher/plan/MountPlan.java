package dev.fence4j.launcher.plan;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The fewest mounts that give a launch its file rules, parents first. It is rendered as
 * bubblewrap's arguments, srt's lists or Docker's flags. A pure computation.
 */
public final class MountPlan {
  public static final Path ROOT = Path.of("/");
  public static final Path TMP = Path.of("/tmp");
  public static final Path DEV = Path.of("/dev");
  public static final Path PROC = Path.of("/proc");

  /** The host's devices that a private {@code /dev} holds. */
  public static final List<Path> DEVICES =
      Stream.of("full", "null", "random", "tty", "urandom", "zero").map(DEV::resolve).toList();

  public static final String NO_LANDLOCK =
      "Without Landlock, the host's FIFOs and inherited files can be written.";

  /** What is mounted. */
  public enum Kind {
    READ_ONLY,
    WRITABLE,
    /** An unreadable file or folder over a denied one. */
    MASK,
    /** A read-only folder that is empty but for the parents of deeper mounts. */
    SCAFFOLD,
    /** The launch's own /tmp, /dev or /proc, or an image's root. */
    PRIVATE;

    public boolean showsHost() {
      return this == READ_ONLY || this == WRITABLE;
    }
  }

  public record Mount(Path path, Kind kind, boolean isFolder) {}

  /**
   * A denied path that only a mount protects, so the launcher must check that the mount stays.
   *
   * @param hidden whether it is unreadable, and not only read-only
   * @param required whether it lies in a writable folder, where the command could make it again
   */
  public record Cover(Path path, boolean hidden, boolean required) {}

  private final FileRules files;
  private final Path directory;
  private final Map<Path, Region> regions = new HashMap<>();
  private final NavigableMap<Path, Mount> mounts = new TreeMap<>();
  private final List<Cover> covers = new ArrayList<>();
  private final Map<Path, Path> links = new LinkedHashMap<>();
  private boolean needsEmptyDirectory;

  private MountPlan(WrapRequest request, FileRules files, boolean privateTmp) {
    this.files = files;
    directory = request.directory();
    files.regions().forEach(region -> regions.put(region.path(), region));
    put(DEV, Kind.PRIVATE);
    put(PROC, Kind.PRIVATE);
    if (privateTmp) {
      boolean denied = files.rules().stream().anyMatch(rule -> rule.path().equals(TMP));
      put(TMP, denied ? Kind.SCAFFOLD : Kind.PRIVATE);
    }
  }

  /** For bubblewrap, which starts from an empty root. The mounts enforce {@code files}. */
  public static MountPlan ofHost(WrapRequest request, FileRules files, Path launcher)
      throws FenceException {
    for (PathRule rule : request.files().rules()) {
      boolean wholeDev = rule.path().equals(DEV) && rule.kind() != PathRule.Kind.ALLOW_READ;
      if (rule.path().startsWith(PROC) || wholeDev) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "bubblewrap gives a launch its own /proc and /dev, so it cannot " + rule + ".",
            "Remove that rule. A single device can be granted or denied.");
      }
    }
    Set<Path> granted = grants(request.files());
    MountPlan plan = new MountPlan(request, files, !granted.contains(TMP));
    Access root = plan.files.access(ROOT);
    plan.put(ROOT, root == Access.NONE ? Kind.SCAFFOLD : kindOf(root));
    for (Path path : plan.candidates(granted, used(request))) {
      plan.placeIfPresent(path);
    }
    return plan.withLauncher(launcher).withDirectoryAndLinks();
  }

  /**
   * For srt, which starts from the host's read-only root, allows no mount in /dev, and accepts a
   * deny on a missing path.
   *
   * @param needed paths that must be readable whatever the policy says
   * @param topLevel the entries of the root, if that is to be hidden
   */
  public static MountPlan overReadOnlyHost(
      WrapRequest request, Set<Path> needed, Set<Path> topLevel, boolean mayHideTmp) {
    Set<Path> granted = grants(request.files());
    MountPlan plan = new MountPlan(request, request.files(), mayHideTmp && !granted.contains(TMP));
    plan.put(ROOT, Kind.READ_ONLY);
    for (Path path : plan.candidates(granted, used(request), needed, topLevel)) {
      Access access = plan.files.access(path);
      if (!path.startsWith(DEV)) {
        plan.place(
            path, access == Access.NONE && needed.contains(path) ? Access.READ : access, true);
      }
    }
    return plan.withDirectoryAndLinks();
  }

  /** For a container, in which the host shows only at these paths and beneath them. */
  public static MountPlan overImage(WrapRequest request, Path launcher, Set<Path> shown) {
    MountPlan plan = new MountPlan(request, request.files(), !shown.contains(TMP));
    plan.put(ROOT, Kind.PRIVATE);
    for (Path path : plan.candidates(shown)) {
      if (shown.contains(path) || plan.above(path).kind().showsHost()) {
        plan.placeIfPresent(path);
      }
    }
    return plan.withLauncher(launcher).withDirectoryAndLinks();
  }

  /** Whether the rules leave the launch its own /tmp, or grant writing the host's. */
  public static boolean leavesTmpWritable(FileRules files) {
    return files.access(TMP) == Access.WRITE
        || files.rules().stream().noneMatch(rule -> rule.path().equals(TMP));
  }

  /** Whether the rules let a launch write this folder, or anything beneath it. */
  public static boolean allowsWritesIn(FileRules files, Path folder) {
    return files.access(folder) == Access.WRITE
        || files.regions().stream()
            .anyMatch(
                region -> region.access() == Access.WRITE && region.path().startsWith(folder));
  }

  private static Set<Path> grants(FileRules files) {
    Set<Path> granted = new HashSet<>();
    for (PathRule rule : files.rules()) {
      if (rule.kind().isGrant()) {
        granted.add(rule.path());
      }
    }
    return granted;
  }

  private static Set<Path> used(WrapRequest request) {
    Set<Path> used = new HashSet<>(Set.of(request.directory()));
    request.program().ifPresent(used::add);
    return used;
  }

  /** The paths that may need a mount. The others need one only inside a private folder. */
  @SafeVarargs
  private Set<Path> candidates(Set<Path>... others) {
    Set<Path> paths = new TreeSet<>(regions.keySet());
    paths.addAll(files.pins());
    for (Set<Path> more : others) {
      paths.addAll(more);
    }
    paths.removeIf(path -> path.equals(ROOT) || path.startsWith(PROC));
    return paths;
  }

  private void placeIfPresent(Path path) {
    Access access = files.access(path);
    if (isAbsent(path)) {
      addCover(path, access);
    } else {
      place(path, access, regions.containsKey(path));
    }
  }

  private void place(Path path, Access access, boolean mayMask) {
    if (mayMask) {
      addCover(path, access);
    }
    if (mounts.containsKey(path)) {
      return;
    }
    Mount above = above(path);
    boolean isFolder = !regions.containsKey(path) || regions.get(path).isFolder();
    if (access == Access.NONE) {
      // The private /dev holds some of the host's devices under their own names.
      if (mayMask && (above.kind().showsHost() || above.path().equals(DEV))) {
        mounts.put(path, new Mount(path, Kind.MASK, isFolder));
      }
    } else if (above.kind() != kindOf(access) || files.pins().contains(path)) {
      makeRoomFor(path);
      mounts.put(path, new Mount(path, kindOf(access), isFolder));
    }
  }

  private void addCover(Path path, Access access) {
    Kind above = above(path).kind();
    boolean hidden = access == Access.NONE;
    if (hidden ? above.showsHost() : access == Access.READ && above == Kind.WRITABLE) {
      covers.add(new Cover(path, hidden, above == Kind.WRITABLE));
    }
  }

  private static Kind kindOf(Access access) {
    return access == Access.WRITE ? Kind.WRITABLE : Kind.READ_ONLY;
  }

  private void put(Path folder, Kind kind) {
    mounts.put(folder, new Mount(folder, kind, true));
  }

  /** Turns the mount that hides a path into a scaffold, in which an entry can be made. */
  private void makeRoomFor(Path path) {
    Mount above = above(path);
    if (above.kind() == Kind.MASK) {
      put(above.path(), Kind.SCAFFOLD);
    } else if (above.path().equals(TMP) && isPrivate(TMP) && path.getNameCount() > 2) {
      // Otherwise a write beside the grant would seem to succeed, and then vanish.
      put(TMP.resolve(path.getName(1)), Kind.SCAFFOLD);
    }
  }

  private MountPlan withLauncher(Path launcher) {
    if (above(launcher).kind() != Kind.READ_ONLY) {
      makeRoomFor(launcher);
      mounts.put(launcher, new Mount(launcher, Kind.READ_ONLY, false));
    }
    return this;
  }

  private MountPlan withDirectoryAndLinks() {
    if (files.access(directory) == Access.NONE && !directory.startsWith(PROC)) {
      Mount own = mounts.get(directory);
      needsEmptyDirectory = own == null;
      if (own == null) {
        makeRoomFor(directory);
      } else if (own.kind() == Kind.MASK) {
        put(directory, Kind.SCAFFOLD);
      }
    }
    for (Map.Entry<Path, Path> entry : files.links().entrySet()) {
      Path link = entry.getKey();
      if (!above(link).kind().showsHost() && !link.startsWith(DEV) && !link.startsWith(PROC)) {
        makeRoomFor(link);
        links.put(link, entry.getValue());
      }
    }
    return this;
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

  /** Whether the path is a region that is missing and gets no placeholder. */
  public boolean isAbsent(Path path) {
    Region region = regions.get(path);
    return region != null && !region.exists() && !region.needsPlaceholder();
  }

  public boolean isPrivate(Path path) {
    return mounts.containsKey(path) && mounts.get(path).kind() == Kind.PRIVATE;
  }

  public Collection<Mount> mounts() {
    return mounts.values();
  }

  public List<Cover> covers() {
    return covers;
  }

  /** Symlinks to make again where the host's are hidden, with their text. */
  public Map<Path, Path> links() {
    return links;
  }

  /** The working directory, if it is hidden and must be made for the command to start there. */
  public Optional<Path> emptyDirectory() {
    return needsEmptyDirectory ? Optional.of(directory) : Optional.empty();
  }

  /** Tells a plan's reader about the launch's own /tmp, /dev and /proc. */
  public void describePrivateFolders(Wrapping.Builder wrapping) {
    for (Path folder : List.of(DEV, PROC, TMP)) {
      String reason =
          folder.equals(TMP)
              ? "private and empty; the working directory, the program and grants are bound back"
              : "private to the launch";
      if (isPrivate(folder)) {
        wrapping.backendRule(PathRule.of(PathRule.Kind.ALLOW_WRITE, folder, reason));
      }
    }
    if (directory.equals(TMP) && isPrivate(TMP)) {
      wrapping.warning("The working directory is the private /tmp; grant /tmp to use the host's.");
    }
  }
}

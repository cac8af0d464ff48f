package dev.fence4j.linux.files;

import dev.fence4j.PathRule;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The part of a policy that bubblewrap mounts when Landlock and the broker enforce all of it. The
 * mounts are then a second defence, and hide the names in hidden folders. Nothing is mounted inside
 * a grant, and many mounts are replaced by a few, since bubblewrap's time grows with their square.
 */
public final class MountedRules implements FileRules {
  private static final int FEW = 32;

  /** Past {@link #FEW}, a folder above this many grants is mounted in their place. */
  private static final int GROUP = 8;

  private record Folder(@Override Path path, @Override Access access) implements Region {
    @Override
    public boolean exists() {
      return true;
    }

    @Override
    public boolean needsPlaceholder() {
      return false;
    }

    @Override
    public boolean isFolder() {
      return true;
    }

    @Override
    public Optional<String> standIn() {
      return Optional.empty();
    }
  }

  private final FileRules all;
  private final Map<Path, Region> regions = new HashMap<>();
  private boolean widensWrites;

  public MountedRules(FileRules all) {
    this.all = all;
    for (Region region : all.regions()) {
      boolean present = region.exists() && (region.isFolder() || region.access() != Access.NONE);
      if (isStructural(region.path()) || present) {
        regions.put(region.path(), region);
      }
    }
    removeInsideWritable();
    if (regions.values().stream().filter(region -> region.access() == Access.NONE).count() > FEW) {
      regions
          .values()
          .removeIf(region -> region.access() == Access.NONE && !isStructural(region.path()));
    }
    group(PathRule.Kind.ALLOW_READ, Access.READ);
    widensWrites = group(PathRule.Kind.ALLOW_WRITE, Access.WRITE);
    removeInsideWritable();
    mountFoldersOfGrantedFiles();
  }

  /**
   * A file's own mount would go, or show the old file, once the host replaced that file. Hidden
   * folders beside it stay masked.
   */
  private void mountFoldersOfGrantedFiles() {
    for (Region region : List.copyOf(regions.values())) {
      Path folder = region.path().getParent();
      if (region.access() == Access.WRITE
          && !region.isFolder()
          && folder != null
          && !isStructural(folder)
          && PathTable.isReplaceable(region.path())) {
        regions.put(folder, new Folder(folder, Access.WRITE));
        widensWrites = true;
      }
    }
  }

  /** The root, /tmp and the devices, whose mounts decide what kind of folder the command gets. */
  private static boolean isStructural(Path path) {
    return path.getNameCount() == 0
        || path.equals(MountPlan.TMP)
        || path.equals(MountPlan.DEV)
        || path.equals(SharedMemory.FOLDER)
        || MountPlan.DEV.equals(path.getParent());
  }

  private void removeInsideWritable() {
    Set<Path> inside = new HashSet<>(regions.keySet());
    inside.removeIf(path -> isStructural(path) || !isInWritable(path));
    regions.keySet().removeAll(inside);
  }

  /** The private /tmp and /dev cover what a write grant of the root would show there. */
  private boolean isInWritable(Path path) {
    boolean covered = path.startsWith(MountPlan.TMP) || path.startsWith(MountPlan.DEV);
    for (Path at = path.getParent();
        at != null && !(covered && at.getNameCount() == 0);
        at = at.getParent()) {
      Region region = regions.get(at);
      if (region != null && region.access() == Access.WRITE) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether a folder took the place of some grants. */
  private boolean group(PathRule.Kind kind, Access access) {
    List<Path> grants =
        all.rules().stream()
            .filter(rule -> rule.kind() == kind && needsMount(rule.path(), access))
            .map(PathRule::path)
            .toList();
    // In reverse order, each folder comes after all that is beneath it.
    NavigableMap<Path, Integer> counts = new TreeMap<>();
    (grants.size() > FEW ? grants : List.<Path>of()).forEach(path -> counts.put(path, 1));
    boolean grouped = false;
    while (!counts.isEmpty()) {
      Map.Entry<Path, Integer> last = counts.pollLastEntry();
      Path path = last.getKey();
      int count = last.getValue();
      if (count >= GROUP) {
        regions
            .values()
            .removeIf(region -> region.path().startsWith(path) && region.access() != Access.WRITE);
        regions.put(path, new Folder(path, access(path) == Access.WRITE ? Access.WRITE : access));
        grouped = true;
        count = 1;
      }
      Path parent = path.getParent();
      if (parent != null && !isStructural(parent)) {
        counts.merge(parent, count, Integer::sum);
      }
    }
    return grouped;
  }

  private boolean needsMount(Path grant, Access access) {
    return access(grant) == access
        && (grant.startsWith(MountPlan.TMP) || access(grant.getParent()) != access);
  }

  /** Whether a mount is writable where the policy is not, outside the grants. */
  public boolean widensWrites() {
    return widensWrites;
  }

  @Override
  public Access access(@Nullable Path path) {
    for (Path at = path; at != null; at = at.getParent()) {
      Region region = regions.get(at);
      if (region != null) {
        return region.access();
      }
    }
    return Access.NONE;
  }

  @Override
  public List<Region> regions() {
    return List.copyOf(new TreeMap<>(regions).values());
  }

  @Override
  public Set<Path> pins() {
    return Set.of();
  }

  @Override
  public Set<Path> pinnedLinks() {
    return Set.of();
  }

  @Override
  public Map<Path, Path> links() {
    return all.links();
  }

  @Override
  public List<PathRule> rules() {
    return all.rules();
  }

  @Override
  public List<PathRule> denies() {
    return all.denies();
  }

  @Override
  public Set<Path> waypoints() {
    return all.waypoints();
  }

  @Override
  public Map<Path, Access> deniedIfReplaced() {
    return all.deniedIfReplaced();
  }
}

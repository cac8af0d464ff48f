package dev.fence4j.internal.policy;

import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolved rules, reduced to what a backend has to set up. Immutable. */
public record ResolvedFiles(
    Precedence precedence,
    OwnPaths own,
    @Override List<Region> regions,
    List<Protected> protectedPaths,
    @Override Set<Path> pins,
    @Override Set<Path> pinnedLinks,
    @Override Map<Path, Path> links,
    @Override List<PathRule> rules,
    @Override List<PathRule> denies,
    @Override Set<Path> waypoints,
    @Override Map<Path, Access> deniedIfReplaced,
    List<String> warnings,
    @Override GitRules git,
    @Override HomeRules home,
    @Override PatternRules patterns,
    @Override List<Path> procMounts)
    implements FileRules, GitRules.Holder, HomeRules.Holder, MountInfo.Holder, PatternRules.Holder {
  /**
   * A denied path in a writable folder.
   *
   * @param content what its placeholder holds; null makes a folder
   * @param secret whether the user may later store secrets in the placeholder, which is then made
   *     private
   */
  public record Protected(Path path, @Nullable String content, boolean secret) {}

  /**
   * What Fence and the host deny to every launch. No grant or tolerated gap opens these.
   *
   * @param links the symlinks on the way to the host's paths
   */
  public record OwnPaths(Set<Path> folders, Set<Path> links, List<PathRule> denies) {}

  /** The same rules, with the symlinks that lead to a command's directory and program. */
  public ResolvedFiles withLinks(Map<Path, Path> more) {
    Map<Path, Path> all = new HashMap<>(links);
    all.putAll(more);
    return new ResolvedFiles(
        precedence,
        own,
        regions,
        protectedPaths,
        pins,
        pinnedLinks,
        Map.copyOf(all),
        rules,
        denies,
        waypoints,
        deniedIfReplaced,
        warnings,
        git,
        home,
        patterns,
        procMounts);
  }

  public boolean hasNestedDeny() {
    return !protectedPaths.isEmpty() || !pinnedLinks.isEmpty() || !pins.isEmpty();
  }

  /** A path of Fence's or the host's that this gap would expose, which refuses the launch. */
  public Optional<Path> ownPathExposedBy(Guarantee gap) {
    Stream<Path> exposed = Stream.empty();
    if (gap.equals(Guarantee.NESTED_DENY)) {
      exposed =
          Stream.concat(own.folders().stream(), own.links().stream()).filter(this::isUnderAGrant);
    } else if (gap.equals(Guarantee.LINKED_DENY)) {
      exposed = own.links().stream().filter(pinnedLinks::contains);
    } else if (gap.equals(Guarantee.WRITES_CONFINED)) {
      exposed = own.denies().stream().map(PathRule::path);
    } else if (gap.equals(Guarantee.READ_DENY)) {
      exposed =
          own.denies().stream()
              .filter(deny -> deny.kind() == PathRule.Kind.DENY_READ)
              .map(PathRule::path);
    }
    return exposed.min(Comparator.naturalOrder());
  }

  private boolean isUnderAGrant(Path path) {
    return RealPaths.upFrom(path.getParent()).anyMatch(above -> access(above) == Access.WRITE);
  }

  /** The kind of deny that covers a path. Empty if it only lacks a grant. */
  public Optional<String> denial(Path path, boolean write) {
    if (precedence.covers(path, Mark.CREDENTIALS)) {
      return Optional.of("credential store");
    }
    boolean denied =
        precedence.covers(path, Mark.DENY_READ)
            || (write && precedence.covers(path, Mark.DENY_WRITE))
            || patterns
                .denyOn(path)
                .filter(deny -> write || deny.kind() == PathRule.Kind.DENY_READ)
                .isPresent();
    return denied ? Optional.of("denied by the policy") : Optional.empty();
  }

  /** Whether a credential store or a folder of Fence's own lies at or beneath the path. */
  public boolean holdsSecrets(Path path) {
    return precedence.paths().stream()
        .filter(marked -> marked.startsWith(path))
        .anyMatch(
            marked ->
                own.folders().contains(marked) || precedence.covers(marked, Mark.CREDENTIALS));
  }

  /** The folders whose entries can have different verdicts: all that lie above a rule's path. */
  public Set<Path> foldersAboveRules() {
    Set<Path> folders = new HashSet<>();
    for (Path marked : precedence.paths()) {
      Path above = marked.getParent();
      while (above != null && folders.add(above)) {
        above = above.getParent();
      }
    }
    return folders;
  }

  /** Whether a private home replaces this real path, which no grant names. It may be a tool's. */
  public boolean isInHiddenHome(Path path) {
    return precedence.isInHiddenHome(path);
  }

  /** The access that the same policy would give without a private home. */
  public Access accessWithRealHome(Path path) {
    return patterns.limit(path, precedence.accessWithRealHome(path));
  }

  @Override
  public Access access(Path path) {
    return patterns.limit(path, precedence.access(path));
  }
}

package dev.fence4j.internal.policy;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.LinkSearch;
import dev.fence4j.internal.host.PersonalGit;
import dev.fence4j.internal.workspace.GitOverrides;
import dev.fence4j.internal.workspace.Workspace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Merges the paths that a run touched into a few grants, none of which covers a secret. */
public final class GrantMerger {
  /** This many grants side by side become one on their parent. */
  private static final int CROWD = 4;

  private static final Path TMP = Path.of("/tmp");

  private final ResolvedFiles files;
  private final Consumer<String> flag;

  /** Tells {@code flag} of each path that it leaves out, and why. */
  public GrantMerger(ResolvedFiles files, Consumer<String> flag) {
    this.files = files;
    this.flag = flag;
  }

  public List<Path> writes(Collection<Path> written) {
    return fold(written, true);
  }

  public List<Path> reads(Collection<Path> read, List<Path> writable) {
    return fold(read, false).stream()
        .filter(path -> writable.stream().noneMatch(path::startsWith))
        .toList();
  }

  /** Whether the folder is a repository, and the run wrote nothing that a workspace protects. */
  public static boolean isUntouchedProject(Path folder, Collection<Path> written) {
    try {
      return Files.exists(folder.resolve(".git"))
          && Workspace.deniesIn(
                  folder, false, PersonalGit.of(Map.of()), new GitOverrides(), new LinkSearch())
              .stream()
              .noneMatch(deny -> written.stream().anyMatch(p -> p.startsWith(deny.path())));
    } catch (FenceException unreadableRepository) {
      return false;
    }
  }

  private List<Path> fold(Collection<Path> touched, boolean write) {
    Set<Path> grants = new TreeSet<>();
    Map<Path, String> leftOut = new TreeMap<>();
    for (Path path : touched) {
      Optional<String> denial = files.denial(path, write);
      Optional<Path> grant = denial.isPresent() ? Optional.empty() : grantFor(path, write);
      grant.ifPresentOrElse(
          grants::add,
          () -> leftOut.put(path, denial.orElse("a grant for this would open too much")));
    }
    leftOut.forEach(
        (path, reason) -> {
          if (!isFlaggedAbove(path, reason, leftOut)) {
            flag.accept((write ? "write " : "read ") + path + ": " + reason);
          }
        });
    List<Path> folded = outermost(grants);
    while (grants.addAll(crowdedParents(folded))) {
      folded = outermost(grants);
    }
    return folded;
  }

  /** Compares reasons, so that a folder flagged as too broad does not hide a secret in it. */
  private static boolean isFlaggedAbove(Path path, String reason, Map<Path, String> leftOut) {
    for (Path above = path.getParent(); above != null; above = above.getParent()) {
      if (reason.equals(leftOut.get(above))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Grants the path's folder, since the next run may recreate the path. If that is too broad,
   * grants the path.
   */
  private Optional<Path> grantFor(Path path, boolean write) {
    Path folder = write || !Files.isDirectory(path) ? path.getParent() : path;
    // A grant must exist, and the run may have removed what it made.
    while (folder != null && !Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      folder = folder.getParent();
    }
    if (folder != null && !isBroad(folder)) {
      return Optional.of(folder);
    }
    boolean sensible =
        Files.exists(path)
            && !Files.isSymbolicLink(path)
            && !isBroad(path)
            && !(write && Workspace.isRunLater(path));
    return sensible ? Optional.of(path) : Optional.empty();
  }

  private boolean isBroad(Path path) {
    return (path.getNameCount() < 2 && !path.equals(TMP)) || files.holdsSecrets(path);
  }

  private List<Path> crowdedParents(List<Path> grants) {
    Map<Path, Integer> children = new HashMap<>();
    for (Path grant : grants) {
      Optional.ofNullable(grant.getParent()).ifPresent(up -> children.merge(up, 1, Integer::sum));
    }
    children.values().removeIf(count -> count < CROWD);
    return children.keySet().stream().filter(parent -> !isBroad(parent)).toList();
  }

  private static List<Path> outermost(Set<Path> paths) {
    List<Path> kept = new ArrayList<>();
    for (Path path : new TreeSet<>(paths)) {
      Path above = path.getParent();
      while (above != null && !paths.contains(above)) {
        above = above.getParent();
      }
      if (above == null) {
        kept.add(path);
      }
    }
    return kept;
  }
}

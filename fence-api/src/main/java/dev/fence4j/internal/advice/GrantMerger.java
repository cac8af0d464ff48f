package dev.fence4j.internal.advice;

import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.policy.ResolvedFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Merges the paths that a run touched into a few grants, none of which covers a secret. */
public final class GrantMerger {
  /** This many grants side by side become one on their parent. */
  private static final int CROWD = 4;

  private static final Path TMP = Path.of("/tmp");

  /** git copies these into each new repository, and never runs them. */
  private static final Pattern SAMPLE_HOOKS = Pattern.compile("/hooks(/[^/]+\\.sample)?$");

  private final ResolvedFiles files;
  private final Places places;
  private final Consumer<String> flag;
  private final Set<Path> projects = new HashSet<>();

  /** Tells {@code flag} of each path that it leaves out, and why. */
  public GrantMerger(Circumstances launch, Consumer<String> flag) {
    files = launch.resolved().files();
    places = new Places(launch);
    this.flag = flag;
  }

  public List<Path> writes(Collection<Path> written) {
    return fold(written.stream().filter(this::needsAGrant).toList(), true);
  }

  private boolean needsAGrant(Path path) {
    String name = path.toString();
    if (name.contains(".git/") && SAMPLE_HOOKS.matcher(name).find()) {
      return false;
    }
    // Monitor reports these as denied, but a workspace judges them by their content.
    if (files.git().checked().stream().anyMatch(path::startsWith)) {
      return places.whyClosed(path, true).isPresent();
    }
    return !Probes.isConvenience(path) || places.project(path).isPresent();
  }

  public List<Path> reads(Collection<Path> read, List<Path> writable) {
    return fold(read, false).stream()
        .filter(path -> writable.stream().noneMatch(path::startsWith))
        .toList();
  }

  /** Whether one of the {@link #writes} is to be a workspace, and not a plain grant. */
  public boolean isWorkspace(Path grant) {
    return projects.stream().anyMatch(project -> project.startsWith(grant))
        || places.needsWorkspace(grant);
  }

  private List<Path> fold(Collection<Path> touched, boolean write) {
    Set<Path> grants = new TreeSet<>();
    Map<Path, String> leftOut = new TreeMap<>();
    for (Path path : touched) {
      Optional<String> denial = files.denial(path, write).or(() -> places.whyClosed(path, write));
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
    List<Path> folded = RealPaths.outermost(grants);
    while (grants.addAll(crowdedParents(folded, write))) {
      folded = RealPaths.outermost(grants);
    }
    return folded;
  }

  /** Compares reasons, so that a folder flagged as too broad does not hide a secret in it. */
  private static boolean isFlaggedAbove(Path path, String reason, Map<Path, String> leftOut) {
    return RealPaths.upFrom(path.getParent()).map(leftOut::get).anyMatch(reason::equals);
  }

  /** A project is granted whole, since a clean checkout lacks the folders that a build makes. */
  private Optional<Path> grantFor(Path path, boolean write) {
    Optional<Path> project = places.project(path).filter(found -> write || path.startsWith(found));
    if (project.isPresent()) {
      if (write) {
        projects.add(project.get());
      }
      // A rule that holds back a part of a workspace's repository stands.
      return project.filter(found -> !files.git().roots().contains(found));
    }
    // What the run made in /tmp will not be there for the next.
    boolean temporary = TMP.equals(path.getParent()) && (write || !Files.isDirectory(path));
    Optional<Path> narrow = temporary ? Optional.empty() : places.narrowest(path, write);
    return narrow.or(
        () -> Optional.of(TMP).filter(tmp -> path.startsWith(tmp) && !files.holdsSecrets(tmp)));
  }

  private List<Path> crowdedParents(List<Path> grants, boolean write) {
    Map<Path, Integer> children = new HashMap<>();
    for (Path grant : grants) {
      Optional.ofNullable(grant.getParent()).ifPresent(up -> children.merge(up, 1, Integer::sum));
    }
    children.values().removeIf(count -> count < CROWD);
    return children.keySet().stream().filter(parent -> places.isGrantable(parent, write)).toList();
  }
}

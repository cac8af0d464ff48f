package dev.fence4j.internal.policy;

import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Resolved rules, reduced to what a backend has to set up. Immutable. */
public final class ResolvedFiles implements FileRules {
  /**
   * A denied path in a writable folder.
   *
   * @param content what its placeholder holds; null makes a folder
   * @param secret whether the person may go on to keep secrets in the placeholder
   */
  public record Protected(Path path, @Nullable String content, boolean secret) {}

  private record Boundary(
      @Override Path path,
      @Override Access access,
      @Override boolean exists,
      @Override boolean needsPlaceholder,
      @Override boolean isFolder,
      @Override Optional<String> standIn)
      implements Region {}

  private final Precedence precedence;
  private final Map<Path, Access> folders = new HashMap<>();
  private final List<Region> regions = new ArrayList<>();
  private final List<Protected> protectedPaths = new ArrayList<>();
  private final Set<Path> pins = new TreeSet<>();
  private final Set<Path> pinnedLinks = new TreeSet<>();
  private final Map<Path, Path> links;
  private final List<PathRule> rules = new ArrayList<>();
  private final List<PathRule> denies;
  private final Set<Path> waypoints = new TreeSet<>();
  private final List<String> warnings;
  private final Set<Path> ownFolders;
  private final Set<Path> ownLinks;
  private final List<PathRule> reserved;

  ResolvedFiles(PolicyResolver resolved) {
    precedence = resolved.precedence;
    ownFolders = resolved.ownFolders;
    ownLinks = resolved.ownLinks;
    reserved = resolved.reserved;
    links = Map.copyOf(resolved.usedLinks);
    warnings = new ArrayList<>(resolved.warnings);
    denies = resolved.rules.stream().filter(rule -> !rule.kind().isGrant()).toList();
    waypoints.addAll(resolved.deniedLinks);
    waypoints.addAll(resolved.blockers);
    Set<Path> candidates = new TreeSet<>(precedence.paths());
    candidates.add(Path.of("/"));
    for (Path path : candidates) {
      Path parent = path.getParent();
      if (parent == null || accessOfFolder(parent) != access(path)) {
        addRegion(path, resolved);
      }
    }
    for (Path link : resolved.deniedLinks) {
      if (inWritableFolder(link)) {
        pinnedLinks.add(link);
        pin(link.getParent());
      }
    }
    resolved.blockers.forEach(this::pin);
    for (PathRule rule : resolved.rules) {
      // A hundred stores that this person does not have would bury the rules that matter.
      boolean idle =
          EnumSet.of(Found.MISSING, Found.BLANK).contains(resolved.found.get(rule.path()))
              && resolved.guarded.containsKey(rule.path())
              && !inWritableFolder(rule.path());
      if (!idle) {
        rules.add(rule);
      }
      if (rule.kind().isGrant()) {
        warnOfGrant(rule);
      }
    }
  }

  private void warnOfGrant(PathRule grant) {
    Path path = grant.path();
    boolean toWrite = grant.kind() == PathRule.Kind.ALLOW_WRITE;
    if (toWrite ? access(path) != Access.WRITE : access(path) == Access.NONE) {
      denies.stream()
          .filter(deny -> path.startsWith(deny.path()))
          .filter(
              deny ->
                  deny.kind() == PathRule.Kind.DENY_READ
                      ? access(path) == Access.NONE
                      : access(path) == Access.READ)
          .max(Comparator.comparing(PathRule::path))
          .ifPresent(
              deny ->
                  warnings.add(
                      "The %s grant %s is cancelled by the rule: %s."
                          .formatted(toWrite ? "write" : "read", Text.quoted(path), deny)));
    } else if (precedence.covers(path, Mark.CREDENTIALS)) {
      warnings.add("The grant " + Text.quoted(path) + " opens a credential store.");
    }
  }

  private void addRegion(Path path, PolicyResolver resolved) {
    Found found = resolved.found.getOrDefault(path, Found.FOLDER);
    BuiltInDeny guarded = resolved.guarded.get(path);
    String blank = guarded == null ? null : guarded.blank();
    boolean exists = found != Found.MISSING && found != Found.BLANK;
    boolean isProtected = inWritableFolder(path);
    boolean isFolder =
        found == Found.MISSING ? blank == null : found != Found.FILE && found != Found.BLANK;
    // git would take a blank for the file's new content, and commit that.
    boolean tracked = isProtected && exists && access(path) == Access.NONE && isInRepository(path);
    Optional<String> standIn =
        Optional.ofNullable(blank).filter(text -> guarded != null && guarded.standIn() && !tracked);
    if (tracked && precedence.covers(path, Mark.CREDENTIALS)) {
      warnings.add(
          Text.quoted(path)
              + " is hidden as a credential store, so git cannot add it: stage other files by name,"
              + " or grant reading it.");
    }
    regions.add(
        new Boundary(path, access(path), exists, isProtected && !exists, isFolder, standIn));
    if (isProtected) {
      protectedPaths.add(
          new Protected(
              path, isFolder ? null : blank == null ? "" : blank, access(path) == Access.NONE));
      pin(path.getParent());
    }
    if (standIn.isPresent() && exists && access(path) == Access.NONE) {
      warnings.add(
          Text.quoted(path) + " is hidden, so its tool knows of no mirror or login in it.");
    }
  }

  private boolean isInRepository(Path path) {
    for (Path at = path; inWritableFolder(at); at = at.resolveSibling("")) {
      if (Files.isRegularFile(at.resolveSibling(".git"))
          || Files.exists(at.resolveSibling(".git/HEAD"))) {
        return true;
      }
    }
    return false;
  }

  private boolean inWritableFolder(Path path) {
    Path parent = path.getParent();
    return parent != null && accessOfFolder(parent) == Access.WRITE;
  }

  /** Most rules share a few parents. Only the constructor calls this. */
  private Access accessOfFolder(Path folder) {
    return folders.computeIfAbsent(folder, precedence::access);
  }

  /** Renaming a parent would carry a denied path out from under its rule. */
  private void pin(@Nullable Path from) {
    for (Path path = from; path != null && inWritableFolder(path); path = path.getParent()) {
      if (access(path) != Access.WRITE || !pins.add(path)) {
        return;
      }
    }
  }

  public List<Protected> protectedPaths() {
    return Collections.unmodifiableList(protectedPaths);
  }

  public boolean hasNestedDeny() {
    return !protectedPaths.isEmpty() || !pinnedLinks.isEmpty() || !pins.isEmpty();
  }

  /** A path of Fence's own or the host's that this gap would leave open, so that it is refused. */
  public Optional<Path> ownPathExposedBy(Guarantee gap) {
    Stream<Path> exposed = Stream.empty();
    if (gap.equals(Guarantee.NESTED_DENY)) {
      exposed = Stream.concat(ownFolders.stream(), ownLinks.stream()).filter(this::isUnderAGrant);
    } else if (gap.equals(Guarantee.LINKED_DENY)) {
      exposed = ownLinks.stream().filter(pinnedLinks::contains);
    } else if (gap.equals(Guarantee.WRITES_CONFINED)) {
      exposed = reserved.stream().map(PathRule::path);
    } else if (gap.equals(Guarantee.READ_DENY)) {
      exposed =
          reserved.stream()
              .filter(deny -> deny.kind() == PathRule.Kind.DENY_READ)
              .map(PathRule::path);
    }
    return exposed.min(Comparator.naturalOrder());
  }

  private boolean isUnderAGrant(Path path) {
    return Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent)
        .anyMatch(above -> access(above) == Access.WRITE);
  }

  /** The kind of deny that covers a path, as opposed to the mere lack of a grant. */
  Optional<String> denial(Path path, boolean write) {
    if (precedence.covers(path, Mark.CREDENTIALS)) {
      return Optional.of("credential store");
    }
    boolean denied =
        precedence.covers(path, Mark.DENY_READ)
            || (write && precedence.covers(path, Mark.DENY_WRITE));
    return denied ? Optional.of("denied by the policy") : Optional.empty();
  }

  /** Whether a credential store or a folder of Fence's own lies at or beneath the path. */
  boolean holdsSecrets(Path path) {
    return precedence.paths().stream()
        .filter(marked -> marked.startsWith(path))
        .anyMatch(
            marked -> ownFolders.contains(marked) || precedence.covers(marked, Mark.CREDENTIALS));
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

  public List<String> warnings() {
    return Collections.unmodifiableList(warnings);
  }

  @Override
  public Access access(Path path) {
    return precedence.access(path);
  }

  @Override
  public List<Region> regions() {
    return Collections.unmodifiableList(regions);
  }

  @Override
  public Set<Path> pins() {
    return Collections.unmodifiableSet(pins);
  }

  @Override
  public Set<Path> pinnedLinks() {
    return Collections.unmodifiableSet(pinnedLinks);
  }

  @Override
  public Map<Path, Path> links() {
    return links;
  }

  @Override
  public List<PathRule> rules() {
    return Collections.unmodifiableList(rules);
  }

  @Override
  public List<PathRule> denies() {
    return denies;
  }

  @Override
  public Set<Path> waypoints() {
    return Collections.unmodifiableSet(waypoints);
  }
}

package dev.fence4j.internal.policy;

import dev.fence4j.PathRule;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.PatternRules;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.Region;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reduces a table of rules to the fewest regions, and finds what must be pinned to keep them. */
final class RegionBuilder {
  private record ResolvedRegion(
      @Override Path path,
      @Override Access access,
      @Override boolean exists,
      @Override boolean needsPlaceholder,
      @Override boolean isFolder,
      @Override Optional<String> standIn)
      implements Region {}

  private final RuleTable table;
  private final Precedence precedence;
  private final Map<Path, Access> folders = new HashMap<>();
  private final List<Region> regions = new ArrayList<>();
  private final List<Protected> protectedPaths = new ArrayList<>();
  private final Set<Path> pins = new TreeSet<>();
  private final List<PathRule> denies;
  private final List<String> warnings;

  RegionBuilder(RuleTable table) {
    this.table = table;
    precedence = table.precedence;
    denies = table.rules.stream().filter(rule -> !rule.kind().isGrant()).toList();
    warnings = new ArrayList<>(table.warnings);
  }

  ResolvedFiles build(GitRules git, HomeRules home, PatternRules patterns, List<Path> procMounts) {
    Set<Path> candidates = new TreeSet<>(precedence.paths());
    candidates.add(Path.of("/"));
    for (Path path : candidates) {
      Path parent = path.getParent();
      Access access = precedence.access(path);
      if (parent == null || accessOfFolder(parent) != access || table.blanks.contains(path)) {
        addRegion(path, access);
      }
    }
    Set<Path> pinnedLinks = new TreeSet<>();
    for (Path link : table.deniedLinks) {
      if (inWritableFolder(link)) {
        pinnedLinks.add(link);
        pin(link.getParent());
      }
    }
    table.blockers.forEach(this::pin);
    List<PathRule> rules = new ArrayList<>();
    for (PathRule rule : table.rules) {
      // Leave absent credential stores out of the plan, where a hundred of them would bury the
      // other rules.
      boolean idle =
          EnumSet.of(Found.MISSING, Found.BLANK).contains(table.found.get(rule.path()))
              && table.builtIns.containsKey(rule.path())
              && !inWritableFolder(rule.path());
      if (!idle) {
        rules.add(rule);
      }
      if (rule.kind().isGrant()) {
        warnOfGrant(rule);
      }
    }

    Set<Path> waypoints = new TreeSet<>(table.deniedLinks);
    waypoints.addAll(table.blockers);
    Map<Path, Access> deniedIfReplaced = new HashMap<>(table.blockedNames);
    table.otherNames.forEach((name, real) -> deniedIfReplaced.put(name, precedence.access(real)));
    deniedIfReplaced
        .entrySet()
        .removeIf(entry -> entry.getValue().compareTo(precedence.access(entry.getKey())) >= 0);
    return new ResolvedFiles(
        precedence,
        table.own,
        List.copyOf(regions),
        List.copyOf(protectedPaths),
        Collections.unmodifiableSet(pins),
        Collections.unmodifiableSet(pinnedLinks),
        Map.copyOf(table.usedLinks),
        List.copyOf(rules),
        denies,
        Collections.unmodifiableSet(waypoints),
        Map.copyOf(deniedIfReplaced),
        List.copyOf(warnings),
        git,
        home,
        patterns,
        procMounts);
  }

  private void warnOfGrant(PathRule grant) {
    Path path = grant.path();
    boolean toWrite = grant.kind() == PathRule.Kind.ALLOW_WRITE;
    Access access = precedence.access(path);
    if (toWrite ? access != Access.WRITE : access == Access.NONE) {
      PathRule.Kind cause =
          access == Access.NONE ? PathRule.Kind.DENY_READ : PathRule.Kind.DENY_WRITE;
      String what = (toWrite ? "The write grant " : "The read grant ") + Text.quoted(path);
      denies.stream()
          .filter(deny -> deny.kind() == cause && path.startsWith(deny.path()))
          .max(Comparator.comparing(PathRule::path))
          .ifPresent(deny -> warnings.add(what + " is cancelled by the rule: " + deny + "."));
    } else if (precedence.covers(path, Mark.CREDENTIALS)) {
      warnings.add("The grant " + Text.quoted(path) + " opens a credential store.");
    }
  }

  private void addRegion(Path path, Access access) {
    Found found = table.found.getOrDefault(path, Found.FOLDER);
    BuiltInDeny builtIn = table.builtIns.get(path);
    String blank = builtIn == null ? null : builtIn.blank();
    boolean exists = found != Found.MISSING && found != Found.BLANK;
    boolean isProtected = inWritableFolder(path);
    boolean isFolder =
        found == Found.MISSING ? blank == null : found != Found.FILE && found != Found.BLANK;
    // In a repository, git would commit a blank as the file's new content, so none is shown.
    boolean tracked = isProtected && exists && access == Access.NONE && isInRepository(path);
    Optional<String> standIn =
        Optional.ofNullable(blank).filter(text -> builtIn != null && builtIn.standIn() && !tracked);
    if (tracked && precedence.covers(path, Mark.CREDENTIALS)) {
      warnings.add(
          Text.quoted(path)
              + " is hidden as a credential store, so git cannot add it: stage other files by name,"
              + " or grant reading it.");
    }
    regions.add(
        new ResolvedRegion(path, access, exists, isProtected && !exists, isFolder, standIn));
    if (isProtected) {
      protectedPaths.add(
          new Protected(path, isFolder ? null : blank == null ? "" : blank, access == Access.NONE));
      pin(path.getParent());
    }
    // A private home leaves out every tool's settings, which is no surprise.
    if (standIn.isPresent() && exists && access == Access.NONE && !table.blanks.contains(path)) {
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

  /** Most rules share a few parents. */
  private Access accessOfFolder(Path folder) {
    return folders.computeIfAbsent(folder, precedence::access);
  }

  /** Renaming a parent would carry a denied path out from under its rule. */
  private void pin(@Nullable Path from) {
    for (Path path = from; path != null && inWritableFolder(path); path = path.getParent()) {
      if (precedence.access(path) != Access.WRITE || !pins.add(path)) {
        return;
      }
    }
  }
}

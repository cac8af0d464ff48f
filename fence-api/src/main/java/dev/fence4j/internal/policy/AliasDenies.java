package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.LinkSearch;
import dev.fence4j.internal.host.MountInfo;
import dev.fence4j.internal.host.MountInfo.Alias;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Extends a deny to the other names of what it covers: the targets of the symlinks in it, and the
 * places where it is mounted again.
 */
final class AliasDenies {
  /** How many levels of a protected folder are searched for symlinks. */
  private static final int LINK_DEPTH = 5;

  /** Tools keep downloads and logs under these names, and no keys. */
  private static final Set<String> CACHES = Set.of(".git", "cache", "http-cache", "logs");

  /** Agents keep whole checkouts here, which are too large to search and hold no settings. */
  private static final Set<String> BULK =
      Set.of(".git", "cache", "logs", "node_modules", "worktrees", "projects");

  /** In an agent's folder, links with these names lead to programs and work, not secrets. */
  private static final Set<String> NO_SECRET =
      Set.copyOf(
          Text.words(
              """
              bin skills agents commands prompts rules hooks scripts plugins extensions cli-plugins
              plugin-cache cliextensions cache logs node_modules worktrees
              """));

  private final RuleTable table;
  private final LinkSearch search;
  private final Set<Path> searchedToHide = new HashSet<>();
  private final Set<Path> searchedToProtect = new HashSet<>();

  AliasDenies(RuleTable table, LinkSearch search) {
    this.table = table;
    this.search = search;
  }

  /** Hides what a hidden folder links to, as when a key is kept in a folder of dotfiles. */
  List<Path> hideTargets(Path folder, int depth, String reason, Mark mark) throws FenceException {
    List<Path> targets = new ArrayList<>();
    if (!searchedToHide.add(folder)) {
      return targets;
    }
    for (Path link : search.in(folder, depth, depth == 1 ? NO_SECRET : CACHES)) {
      String name = String.valueOf(link.getFileName());
      // A grant of the store, or of a part of it, opens what that part links to.
      if (table.precedence.access(link) != Access.NONE
          || name.endsWith(".md")
          || name.endsWith(".pub")) {
        continue;
      }
      Resolved target = table.paths.resolve(link);
      Path real = target.real();
      boolean isFolder = target.found() == Found.FOLDER;
      if ((isFolder || Files.isRegularFile(real))
          && !real.startsWith(folder)
          && !folder.startsWith(real)
          && !isPublic(real)) {
        table.deny(
            RuleTable.builtIn(Kind.DENY_READ, link, "linked from " + folder + ": " + reason), mark);
        targets.add(real);
        if (isFolder) {
          targets.addAll(hideTargets(real, depth, reason, mark));
        }
      }
    }
    return targets;
  }

  /** A store may link to the system's certificates or programs, which every launch needs. */
  static boolean isPublic(Path path) {
    try {
      return RuleTable.SYSTEM_PATHS.stream().anyMatch(path::startsWith)
          && Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_READ);
    } catch (IOException unknown) {
      return false;
    }
  }

  /** Denies writing what a protected folder links to, whether or not that exists. */
  List<Path> protectTargets(Path folder, String reason) throws FenceException {
    List<Path> targets = new ArrayList<>();
    if (!searchedToProtect.add(folder)) {
      return targets;
    }
    for (Path link : search.in(folder, LINK_DEPTH, BULK)) {
      Resolved target = table.paths.resolve(link);
      Path real = target.real();
      // Skip a hook that is turned off by a link to a device, and a link to a parent folder.
      if (!isKernelPath(real) && !real.startsWith(folder) && !folder.startsWith(real)) {
        table.deny(RuleTable.builtIn(Kind.DENY_WRITE, link, reason), Mark.DENY_WRITE);
        targets.add(real);
        if (target.found() == Found.FOLDER) {
          targets.addAll(protectTargets(real, reason));
        }
      }
    }
    return targets;
  }

  /** Repeats each deny wherever the host has its files mounted a second time. */
  void denyAtOtherMounts(MountInfo mounts) throws FenceException {
    for (PathRule rule : List.copyOf(table.rules)) {
      if (rule.kind().isGrant() || isKernelPath(rule.path())) {
        continue;
      }
      for (Alias alias : mounts.aliasesOf(rule.path())) {
        if (isOpenOnlyThere(rule, alias)) {
          table.denyAlias(rule, alias);
        }
      }
    }
  }

  private boolean isOpenOnlyThere(PathRule deny, Alias alias) {
    Precedence precedence = table.precedence;
    Path other = alias.other();
    // A denied chroot may have the system mounted in it, which must not hide the system itself.
    if (isKernelPath(other)
        || other.getParent() == null
        || RuleTable.SYSTEM_PATHS.contains(other)) {
      return false;
    }
    // A hidden home is no reason to leave a deny out, since a tool may be shown beneath that path.
    Access there =
        HomeRules.hidesHome(deny) ? precedence.access(other) : precedence.accessWithRealHome(other);
    if (deny.kind() == Kind.DENY_WRITE) {
      return there == Access.WRITE || hasGrant(Kind.ALLOW_WRITE, other, true);
    }
    // The deepest rule decides, also when a grant names a folder in the deny by its other path.
    boolean granted =
        !alias.original().equals(deny.path())
            && (hasGrant(Kind.ALLOW_WRITE, other, false)
                || hasGrant(Kind.ALLOW_READ, other, false));
    return !granted && precedence.access(alias.original()) == Access.NONE && there != Access.NONE;
  }

  private boolean hasGrant(Kind kind, Path path, boolean orBeneath) {
    for (PathRule rule : table.rules) {
      if (rule.kind() == kind
          && (orBeneath ? rule.path().startsWith(path) : rule.path().equals(path))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isKernelPath(Path path) {
    return (path.startsWith("/dev") && !path.startsWith("/dev/shm")) || path.startsWith("/proc");
  }
}

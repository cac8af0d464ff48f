package dev.fence4j.internal.policy;

import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.PathRule.Kind;
import dev.fence4j.PathRule.Origin;
import dev.fence4j.internal.host.BuiltInDeny;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.host.MountInfo.Alias;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.policy.Precedence.Mark;
import dev.fence4j.internal.policy.ResolvedFiles.OwnPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rules of one policy while it is being resolved, each on its real path. */
final class RuleTable {
  /** What programs need to start, resolve names and verify certificates. */
  static final List<Path> SYSTEM_PATHS =
      Text.words(
              """
              /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /etc/resolv.conf
              /System/Library /Library/Apple /Library/Java /Library/Developer
              """)
          .stream()
          .map(Path::of)
          .toList();

  final RealPaths paths = new RealPaths();
  final Precedence precedence;
  final Set<PathRule> rules = new LinkedHashSet<>();
  final List<String> warnings = new ArrayList<>();
  final Map<Path, Found> found = new HashMap<>();
  final Map<Path, BuiltInDeny> builtIns = new HashMap<>();

  /** The symlinks on the way to a grant, with their text. */
  final Map<Path, Path> usedLinks = new LinkedHashMap<>();

  /** The symlinks on the way to a deny. */
  final Set<Path> deniedLinks = new HashSet<>();

  /** The files that stand where a denied path needs a folder. */
  final Set<Path> blockers = new HashSet<>();

  /** Where a deny would apply if the host replaced a link on its way, with where it applies now. */
  final Map<Path, Path> otherNames = new HashMap<>();

  /** The same for a deny that applies nowhere now, with the access that it would leave. */
  final Map<Path, Access> blockedNames = new HashMap<>();

  /** Files in a hidden folder that need a region all the same, to be shown as blank. */
  final Set<Path> blanks = new HashSet<>();

  final OwnPaths own = new OwnPaths(new HashSet<>(), new HashSet<>(), new ArrayList<>());

  RuleTable(boolean readsOpen) {
    precedence = new Precedence(readsOpen);
  }

  /** Resolves a granted path, and keeps the links that lead to it. */
  Resolved locate(Path path) throws FenceException {
    Resolved resolved = paths.resolve(path);
    if (resolved.exists()) {
      usedLinks.putAll(resolved.links());
    }
    return resolved;
  }

  Resolved deny(PathRule rule, Mark mark) throws FenceException {
    Resolved resolved = paths.resolve(rule.path());
    deniedLinks.addAll(resolved.links().keySet());
    for (Path other : resolved.ifReplaced()) {
      if (resolved.found() == Found.BLOCKED || resolved.found() == Found.LINK) {
        blockedNames.put(other, mark == Mark.DENY_WRITE ? Access.READ : Access.NONE);
      } else {
        otherNames.put(other, resolved.real());
      }
    }
    switch (resolved.found()) {
      // The child could swap that file for a folder, and then create the denied path in it.
      case BLOCKED -> blockers.add(resolved.real());
      case LINK -> {}
      // For an unsearchable folder, deny all of it: an earlier launch may have locked it to hide
      // its content.
      default -> mark(at(resolved.real(), rule), mark, resolved.found());
    }
    return resolved;
  }

  Resolved denyBuiltIn(BuiltInDeny path, Kind kind, Mark mark) throws FenceException {
    Resolved resolved = deny(builtIn(kind, path.path(), path.reason()), mark);
    builtIns.putIfAbsent(resolved.real(), path);
    return resolved;
  }

  /** Applies a deny to another path at which the same file is mounted. */
  void denyAlias(PathRule deny, Alias alias) throws FenceException {
    Mark mark = Mark.DENY_WRITE;
    if (HomeRules.hidesHome(deny)) {
      mark = Mark.HOME;
    } else if (deny.kind() == Kind.DENY_READ) {
      mark = precedence.covers(deny.path(), Mark.DENY_READ) ? Mark.DENY_READ : Mark.CREDENTIALS;
    }
    String reason = "also mounted at " + alias.original();
    Path other = deny(builtIn(deny.kind(), alias.other(), reason), mark).real();
    BuiltInDeny original = builtIns.get(alias.original());
    if (original != null && other.equals(alias.other())) {
      builtIns.putIfAbsent(other, original);
    }
    if (own.folders().contains(deny.path())) {
      own.folders().add(other);
    }
  }

  void mark(PathRule rule, Mark mark, Found what) {
    precedence.add(rule.path(), mark);
    found.put(rule.path(), what);
    rules.add(rule);
  }

  static PathRule builtIn(Kind kind, Path path, String reason) {
    return PathRule.of(kind, path, reason).from(Origin.BUILT_IN);
  }

  static PathRule at(Path real, PathRule rule) {
    return PathRule.of(rule.kind(), real, rule.reason()).from(rule.origin());
  }
}

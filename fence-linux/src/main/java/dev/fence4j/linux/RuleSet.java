package dev.fence4j.linux;

import static dev.fence4j.launcher.plan.MountPlan.DEV;
import static dev.fence4j.launcher.plan.MountPlan.PROC;

import dev.fence4j.PathRule;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.StandIns;
import dev.fence4j.launcher.script.LandlockRules;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.Region;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Translates a launch's file rules into what Landlock can express. A pure computation.
 *
 * <p>Landlock only grants, and a grant applies to everything beneath its path. So a folder above a
 * read deny is split: it gets no rule, and each of its other entries gets one. A write grant cannot
 * be split, because nothing new could then be made in it. So this backend cannot enforce a deny
 * inside one.
 */
final class RuleSet implements EffectiveAccess {
  /** The rest of /dev holds the user's terminals and, for root, the disks. */
  private static final List<Path> DEVICES =
      Stream.concat(MountPlan.DEVICES.stream(), Stream.of(DEV.resolve("ptmx"))).toList();

  private record Grant(Access access, boolean isFolder, boolean required) {}

  /** A path takes the access of its deepest region, unless an outer region is writable. */
  private final Map<Path, Grant> regions = new TreeMap<>();

  private final Map<Path, Access> verdicts = new HashMap<>();

  /** Each split folder, with the entries that get no rule from it. */
  private final Map<Path, Set<Path>> split = new LinkedHashMap<>();

  private final StandIns standIns;
  private final List<PathRule> backendRules = new ArrayList<>();

  RuleSet(FileRules files, Path launcher, StandIns standIns) {
    this.standIns = standIns;
    for (Region region : files.regions()) {
      boolean required = region.access() == Access.WRITE;
      regions.put(region.path(), new Grant(region.access(), region.isFolder(), required));
    }
    addOwnRules(files, launcher);
    regions.forEach(
        (path, grant) -> {
          Path parent = path.getParent();
          Access above = parent == null ? Access.NONE : access(parent);
          if (above != Access.WRITE) {
            verdicts.put(path, grant.access());
          }
          if (above == Access.READ && grant.access() == Access.NONE) {
            splitAbove(path);
          }
        });
  }

  private void addOwnRules(FileRules files, Path launcher) {
    List<PathRule> rules = files.rules();
    if (rules.stream().noneMatch(rule -> rule.path().equals(DEV) && rule.kind().isGrant())) {
      addOwn(PathRule.Kind.DENY_READ, DEV, true, "the host's terminals and disks");
      for (PathRule rule : rules) {
        // Such a grant has no region of its own, because the policy makes all of /dev readable.
        if (rule.kind() == PathRule.Kind.ALLOW_READ && rule.path().startsWith(DEV)) {
          regions.putIfAbsent(rule.path(), new Grant(files.access(rule.path()), false, false));
        }
      }
    }
    for (Path device : DEVICES) {
      if (isUndenied(device, rules)) {
        addOwn(PathRule.Kind.ALLOW_WRITE, device, false, "harmless device");
      }
    }
    if (files.access(PROC) == Access.NONE && isUndenied(PROC, rules)) {
      addOwn(PathRule.Kind.ALLOW_READ, PROC, true, "programs find themselves there");
    }
    if (files.access(launcher) == Access.NONE || launcher.startsWith(DEV)) {
      addOwn(PathRule.Kind.ALLOW_READ, launcher, false, "the launcher");
    }
  }

  private static boolean isUndenied(Path path, List<PathRule> rules) {
    return rules.stream()
        .filter(rule -> !rule.kind().isGrant() && rule.path().getNameCount() > 0)
        .noneMatch(deny -> path.startsWith(deny.path()));
  }

  private void addOwn(PathRule.Kind kind, Path path, boolean isFolder, String reason) {
    Access access =
        switch (kind) {
          case ALLOW_WRITE -> Access.WRITE;
          case ALLOW_READ -> Access.READ;
          default -> Access.NONE;
        };
    regions.put(path, new Grant(access, isFolder, false));
    backendRules.add(PathRule.of(kind, path, reason));
  }

  private void splitAbove(Path denied) {
    Path entry = denied;
    for (Path folder = entry.getParent();
        folder != null && access(folder) == Access.READ;
        folder = entry.getParent()) {
      if (!split.computeIfAbsent(folder, key -> new TreeSet<>()).add(entry.getFileName())) {
        return;
      }
      entry = folder;
    }
  }

  LandlockRules toLandlock(LandlockAbi abi, boolean openNetwork) {
    long rights = abi.toRead(true) | abi.toWrite(true) | abi.toControlDevices();
    LandlockRules rules = new LandlockRules(abi, rights, !openNetwork, true);
    regions.forEach(
        (path, grant) -> {
          Access access = split.containsKey(path) ? Access.NONE : verdicts.get(path);
          if (access == Access.WRITE) {
            rules.allowWrite(path, grant.isFolder(), grant.required());
          } else if (access == Access.READ) {
            rules.allowReadIfPresent(path, grant.isFolder());
          }
        });
    split.forEach(rules::allowReadOfEntries);
    return rules;
  }

  boolean isOwn(Path path) {
    return backendRules.stream().anyMatch(rule -> path.startsWith(rule.path()));
  }

  List<PathRule> backendRules() {
    return backendRules;
  }

  @Override
  public Access access(Path path) {
    for (Path at = path; at != null; at = at.getParent()) {
      Access verdict = verdicts.get(at);
      if (verdict != null) {
        return verdict;
      }
    }
    return Access.NONE;
  }

  @Override
  public Optional<Path> standIn(Path hidden) {
    return standIns.of(hidden);
  }

  @Override
  public boolean isSplit(Path path) {
    return split.containsKey(path);
  }
}

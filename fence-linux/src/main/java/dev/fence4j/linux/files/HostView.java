package dev.fence4j.linux.files;

import static dev.fence4j.launcher.plan.MountPlan.DEV;
import static dev.fence4j.launcher.plan.MountPlan.PROC;
import static dev.fence4j.launcher.plan.MountPlan.TMP;

import dev.fence4j.PathRule;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The table of a launch that has the host's own mounts: the policy, and the backend's own rules.
 */
public final class HostView {
  /** The rest of /dev holds the user's terminals and, for root, the disks. */
  private static final List<Path> DEVICES =
      Stream.concat(MountPlan.DEVICES.stream(), Stream.of(DEV.resolve("ptmx"))).toList();

  /** A tool that the host runs in a folder of /tmp would look for these above it, and obey them. */
  private static final List<String> NEVER_IN_TMP =
      List.of(".git", ".fence.json", ".mvn", "node_modules");

  private final FileRules files;
  private final PathTable table = new PathTable();
  private final List<PathRule> backendRules = new ArrayList<>();
  private final Set<Path> shared = new HashSet<>();

  /** With {@code sharesTmp}, the launch may make names of its own in /tmp and /dev/shm. */
  public HostView(FileRules files, Path launcher, int user, boolean hasBroker, boolean sharesTmp) {
    this.files = files;
    files.regions().forEach(table::put);
    table.putWaypoints(files, path -> true);
    addOwnRules(launcher);
    if (sharesTmp) {
      // The user's own tmux would join a server that the launch had started there.
      share(TMP, Stream.concat(NEVER_IN_TMP.stream(), Stream.of("tmux-" + user)));
      share(SharedMemory.FOLDER, Stream.empty());
    }
    if (hasBroker) {
      table.brokerGrantedFiles();
      table.brokerPatterns(files);
    } else {
      table.dropRowsInGrants();
    }
    table.divide(files);
  }

  private void addOwnRules(Path launcher) {
    List<PathRule> rules = files.rules();
    if (rules.stream().noneMatch(rule -> rule.path().equals(DEV) && rule.kind().isGrant())) {
      addOwn(PathRule.Kind.DENY_READ, DEV, true, "the host's terminals and disks");
      for (PathRule rule : rules) {
        // Such a grant may have no region of its own, because the policy says as much of all /dev.
        if (rule.kind().isGrant() && rule.path().startsWith(DEV) && !table.has(rule.path())) {
          table.put(rule.path(), files.access(rule.path()), Files.isDirectory(rule.path()));
        }
      }
    }
    for (Path device : DEVICES) {
      if (isUndenied(device)) {
        addOwn(PathRule.Kind.ALLOW_WRITE, device, false, "harmless device");
      }
    }
    if (files.access(PROC) == Access.NONE && isUndenied(PROC)) {
      addOwn(PathRule.Kind.ALLOW_READ, PROC, true, "programs find themselves there");
    }
    if (files.access(launcher) == Access.NONE || launcher.startsWith(DEV)) {
      addOwn(PathRule.Kind.ALLOW_READ, launcher, false, "the launcher");
    }
  }

  private void share(Path folder, Stream<String> except) {
    Access access = table.access(folder);
    if (access == Access.WRITE || !isUndenied(folder)) {
      return;
    }
    Stream<Path> denied =
        files.denies().stream().map(PathRule::path).filter(path -> path.startsWith(folder));
    Stream.concat(denied, except.map(folder::resolve))
        .filter(path -> !table.has(path))
        .forEach(path -> table.put(path, table.access(path), true));
    table.put(folder, access, true).shared = true;
    shared.add(folder);
    backendRules.add(
        PathRule.of(
            PathRule.Kind.ALLOW_WRITE,
            folder,
            "only names of the launch's own, which go at its end"));
  }

  private boolean isUndenied(Path path) {
    for (PathRule rule : files.rules()) {
      if (!rule.kind().isGrant()
          && rule.path().getNameCount() > 0
          && path.startsWith(rule.path())) {
        return false;
      }
    }
    return true;
  }

  private void addOwn(PathRule.Kind kind, Path path, boolean isFolder, String reason) {
    Access access =
        switch (kind) {
          case ALLOW_WRITE -> Access.WRITE;
          case ALLOW_READ -> Access.READ;
          default -> Access.NONE;
        };
    table.put(path, access, isFolder);
    backendRules.add(PathRule.of(kind, path, reason));
  }

  /**
   * Keeps the command from reading the arguments of processes outside the launch, unless the policy
   * grants /proc by name. A Landlock rule cannot tell one process's entry from another's, so this
   * needs the broker.
   */
  public void hideCommandLines(List<Path> procMounts) {
    if (files.rules().stream()
        .anyMatch(rule -> rule.path().equals(PROC) && rule.kind().isGrant())) {
      return;
    }
    table.brokerReads(PROC);
    procMounts.stream().filter(point -> !point.startsWith(PROC)).forEach(table::brokerReads);
  }

  public PathTable table() {
    return table;
  }

  public List<PathRule> backendRules() {
    return backendRules;
  }

  /** The folders in which the launch may make names of its own. */
  public Set<Path> shared() {
    return shared;
  }
}

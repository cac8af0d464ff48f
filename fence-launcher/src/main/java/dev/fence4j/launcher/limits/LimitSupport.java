package dev.fence4j.launcher.limits;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.util.Log;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which limits the launcher can keep on this machine: with a cgroup, or else with its watcher. */
public final class LimitSupport {
  static final String WATCHER = "the launcher's watcher";

  private static final Path PROC = Path.of("/proc");
  private static final String CANNOT_WATCH = "cannot-watch-limits";
  private static final String SYSTEMD_RUN = "systemd-run";
  private static final String ENV = "/usr/bin/env";
  private static final List<Guarantee> WATCHED =
      List.of(Guarantee.MEMORY_LIMIT, Guarantee.PROCESS_LIMIT, Guarantee.CPU_TIME_LIMIT);

  private LimitSupport() {}

  /** Records what it finds in a mechanism that {@link HostLauncher#find} has filled. */
  public static Mechanism find(CheckRequest request, Mechanism launcher, boolean usesCgroups) {
    Mechanism found = findWatcher(launcher);
    if (usesCgroups) {
      CgroupSearch search = new CgroupSearch(PROC.resolve("self"), HostLauncher.of(found).user());
      Optional<Cgroups> own = search.find();
      own.ifPresent(groups -> sweep(request, HostLauncher.of(launcher).path(), groups));
      found = own.isPresent() ? own.get().addTo(found) : withUserManager(request, found, search);
    }
    Optional<String> keeper = Cgroups.of(found).map(groups -> groups.route().description);
    return keeper.isPresent() || canWatch(found)
        ? found.withFact(Mechanism.LIMITS, keeper.orElse(WATCHER))
        : found;
  }

  /** Records why the watcher cannot see a tree here, if it cannot. */
  public static Mechanism findWatcher(Mechanism found) {
    if (!Files.exists(PROC.resolve("thread-self/children"))) {
      return found.withFact(CANNOT_WATCH, "a kernel that was built with CONFIG_PROC_CHILDREN");
    } else if (!Files.isReadable(PROC.resolve("1/stat"))) {
      return found.withFact(CANNOT_WATCH, "a /proc that is mounted without hidepid");
    }
    return found;
  }

  public static boolean canWatch(Mechanism found) {
    return found.fact(CANNOT_WATCH).isEmpty();
  }

  /** Tries one scope, since a manager that runs may still be unable to take this process. */
  private static Mechanism withUserManager(
      CheckRequest request, Mechanism found, CgroupSearch search) {
    Optional<Cgroups> groups = search.fromUserManager();
    Optional<Path> program = groups.flatMap(present -> request.find(SYSTEMD_RUN));
    if (groups.isEmpty() || program.isEmpty()) {
      return found;
    }
    try {
      Mechanism tried =
          groups.get().addTo(found).withFact(SYSTEMD_RUN, request.admit(program.get()).toString());
      List<String> argv = new ArrayList<>(scopeCommand(tried));
      argv.addAll(List.of(HostLauncher.of(found).path().toString(), "probe"));
      request.admit(Path.of(argv.remove(0)));
      request.ask(Path.of(ENV), argv.toArray(String[]::new));
      return tried;
    } catch (FenceException e) {
      Log.debug("systemd's user manager gives no cgroup:", e.problem());
      return found;
    }
  }

  /** The words that run a program in a scope of its own, whose cgroup it may divide. */
  static List<String> scopeCommand(Mechanism found) {
    return List.of(
        ENV,
        "XDG_RUNTIME_DIR=/run/user/" + HostLauncher.of(found).user(),
        found.fact(SYSTEMD_RUN).orElseThrow(),
        "--user",
        "--scope",
        "--quiet",
        "--collect",
        "--property=Delegate=yes",
        "--");
  }

  /** Has the launcher remove the groups whose launchers were killed whole. */
  private static void sweep(CheckRequest request, Path launcher, Cgroups groups) {
    List<String> arguments = new ArrayList<>(List.of("sweep"));
    try {
      for (Path parent : new HashSet<>(groups.parents().values())) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent)) {
          for (Path entry : entries) {
            if (String.valueOf(entry.getFileName()).startsWith(Cgroups.PREFIX)) {
              arguments.add(entry.toString());
            }
          }
        }
      }
      if (arguments.size() > 1) {
        request.ask(launcher, arguments.toArray(String[]::new));
      }
    } catch (IOException | DirectoryIteratorException e) {
      Log.warn("Could not remove a crashed host's cgroups: " + e);
    }
  }

  public static Set<Guarantee> guarantees(Mechanism found) {
    Set<Guarantee> kept = new HashSet<>();
    Optional<Cgroups> groups = Cgroups.of(found);
    if (canWatch(found)) {
      kept.addAll(WATCHED);
    }
    if (groups.isPresent()) {
      kept.addAll(
          List.of(Guarantee.MEMORY_LIMIT, Guarantee.PROCESS_LIMIT, Guarantee.KERNEL_LIMITS));
    }
    if (groups.isPresent() && groups.get().has(Cgroups.CPU)) {
      kept.add(Guarantee.CPU_LIMIT);
    }
    return kept;
  }

  /** Empty for a gap that is not about limits. */
  public static Optional<String> remedy(Guarantee gap, Mechanism found) {
    if (gap.equals(Guarantee.CPU_LIMIT) && Cgroups.of(found).isPresent()) {
      return Optional.of(
          "This process's cgroup lacks the cpu controller. With systemd, set \"Delegate=cpu memory"
              + " pids\" for its service, or for user@.service.");
    } else if (gap.equals(Guarantee.CPU_LIMIT) || gap.equals(Guarantee.KERNEL_LIMITS)) {
      return Optional.of(
          "That needs a cgroup, and this process can make none. Run it as a systemd service with"
              + " Delegate=yes, or in a login that has systemd's user manager. In a container,"
              + " limit the container itself.");
    }
    return found
        .fact(CANNOT_WATCH)
        .filter(need -> WATCHED.contains(gap))
        .map(need -> "The watcher that keeps that limit needs " + need + ".");
  }
}

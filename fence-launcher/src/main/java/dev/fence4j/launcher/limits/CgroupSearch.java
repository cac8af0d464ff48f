package dev.fence4j.launcher.limits;

import static dev.fence4j.launcher.limits.Cgroups.CPU;
import static dev.fence4j.launcher.limits.Cgroups.CPU_TIME;
import static dev.fence4j.launcher.limits.Cgroups.MEMORY;
import static dev.fence4j.launcher.limits.Cgroups.PIDS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.launcher.limits.Cgroups.Route;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks for a place where this process may make cgroups. It changes nothing. */
final class CgroupSearch {
  /** As in {@code cgroup.c}. */
  private static final String HOST_GROUP = "fence-host";

  /** The name under which the v2 hierarchy is kept. */
  private static final String UNIFIED = "";

  private record Place(Path mount, Path own) {}

  private final Map<String, Place> places = new HashMap<>();
  private final List<Path> mounts = new ArrayList<>();
  private final int user;

  /** {@code proc} has this process's {@code cgroup} and {@code mountinfo}. */
  CgroupSearch(Path proc, int user) {
    this.user = user;
    Map<String, String> groups = new HashMap<>();
    for (String line : read(proc.resolve("cgroup")).split("\n", 0)) {
      String[] fields = line.split(":", 3);
      for (String controller : fields.length < 3 ? new String[0] : fields[1].split(",", -1)) {
        groups.put(controller, fields[2]);
      }
    }
    for (String line : read(proc.resolve("mountinfo")).split("\n", 0)) {
      try {
        if (line.contains(" - cgroup")) {
          addMount(line.split(" ", 0), line.contains(" - cgroup2 "), groups);
        }
      } catch (InvalidPathException cannotBeNamed) {
        // This JVM could make no group there.
      }
    }
  }

  private void addMount(String[] fields, boolean unified, Map<String, String> groups) {
    Path root = Path.of(fields[3]);
    Path mount = Path.of(fields[4]);
    mounts.add(mount);
    for (String name : unified ? new String[] {UNIFIED} : fields[fields.length - 1].split(",", 0)) {
      Path group = Path.of(groups.getOrDefault(name, ""));
      if (group.startsWith(root) && group.equals(group.normalize())) {
        places.put(name, new Place(mount, mount.resolve(root.relativize(group))));
      }
    }
  }

  /** Groups that have at least the controllers for memory and processes. */
  Optional<Cgroups> find() {
    return Optional.ofNullable(places.get(UNIFIED)).flatMap(this::inV2).or(this::inV1);
  }

  /** A v1 group is made beneath the JVM's own, and so stays under its limits. */
  private Optional<Cgroups> inV1() {
    Map<String, String> files =
        Map.of(
            MEMORY, "memory.limit_in_bytes",
            PIDS, "tasks",
            CPU, "cpu.cfs_quota_us",
            CPU_TIME, "cpuacct.usage");
    Map<String, Path> parents = new HashMap<>();
    for (String controller : Cgroups.CONTROLLERS) {
      Place place = places.get(controller);
      if (place != null
          && Files.isWritable(place.own())
          && Files.exists(place.own().resolve(files.getOrDefault(controller, "")))) {
        parents.put(controller, place.own());
      }
    }
    // v1 refuses a quota above an ancestor's.
    Map<String, Long> ceilings = new HashMap<>();
    Place cpu = places.get(CPU);
    for (Path at = parents.get(CPU);
        at != null && cpu != null && at.startsWith(cpu.mount());
        at = at.getParent()) {
      lowerQuota(
          ceilings, read(at.resolve("cpu.cfs_quota_us")), read(at.resolve("cpu.cfs_period_us")));
    }
    return usable(new Cgroups(Route.V1, parents, ceilings, mounts));
  }

  /** A v2 group that has processes can have no limited children, so look above the JVM's. */
  private Optional<Cgroups> inV2(Place place) {
    Map<String, Long> ceilings = new HashMap<>();
    for (Path at = place.own(); at != null && at.startsWith(place.mount()); at = at.getParent()) {
      if (Files.isWritable(at) && Files.isWritable(at.resolve("cgroup.procs"))) {
        boolean isRoot = !Files.exists(at.resolve("cgroup.type"));
        Optional<Cgroups> found = Optional.empty();
        if (isRoot || read(at.resolve("cgroup.procs")).isEmpty()) {
          found = usable(inGroup(Route.V2, at, at, ceilings));
        } else if (at.equals(place.own()) && !at.endsWith(HOST_GROUP) && isTopOfDelegation(at)) {
          found = usable(inGroup(Route.V2_DELEGATED, at, place.mount(), ceilings));
        }
        if (found.isPresent()) {
          return found;
        }
      }
      lowerToLimitsOf(at, ceilings);
    }
    return Optional.empty();
  }

  /** An ordinary user can write a group only if it was delegated. For root, systemd marks it. */
  private boolean isTopOfDelegation(Path group) {
    if (user != 0) {
      return !Files.isWritable(group.resolve(".."));
    }
    try {
      return Files.getFileAttributeView(group, UserDefinedFileAttributeView.class)
          .list()
          .contains("delegate");
    } catch (IOException unmarked) {
      return false;
    }
  }

  /** The groups that systemd's manager for this user would give, if it runs. */
  Optional<Cgroups> fromUserManager() {
    Place place = places.get(UNIFIED);
    if (place == null || user == 0) {
      return Optional.empty();
    }
    Path manager =
        place.mount().resolve("user.slice/user-" + user + ".slice/user@" + user + ".service");
    Map<String, Long> ceilings = new HashMap<>();
    for (Path at = place.own(); at != null && !manager.startsWith(at); at = at.getParent()) {
      lowerToLimitsOf(at, ceilings);
    }
    return usable(inGroup(Route.V2_SYSTEMD, manager, place.mount(), ceilings));
  }

  private Cgroups inGroup(Route route, Path group, Path parent, Map<String, Long> ceilings) {
    boolean canEnable = Files.isWritable(group.resolve("cgroup.subtree_control"));
    String file = canEnable ? "cgroup.controllers" : "cgroup.subtree_control";
    // Every v2 group counts its processor time.
    Map<String, Path> parents = new HashMap<>(Map.of(CPU_TIME, parent));
    for (String controller : read(group.resolve(file)).split(" ", 0)) {
      if (Cgroups.CONTROLLERS.contains(controller)) {
        parents.put(controller, parent);
      }
    }
    return new Cgroups(route, parents, ceilings, mounts);
  }

  private static Optional<Cgroups> usable(Cgroups found) {
    return found.has(MEMORY) && found.has(PIDS) ? Optional.of(found) : Optional.empty();
  }

  private static void lowerToLimitsOf(Path group, Map<String, Long> ceilings) {
    lower(ceilings, MEMORY, read(group.resolve("memory.max")));
    lower(ceilings, PIDS, read(group.resolve("pids.max")));
    String[] quota = read(group.resolve("cpu.max")).split(" ", -1);
    lowerQuota(ceilings, quota[0], quota[quota.length - 1]);
  }

  private static boolean isCount(String text) {
    return !text.isEmpty() && text.length() < 19 && text.chars().allMatch(Character::isDigit);
  }

  private static void lower(Map<String, Long> ceilings, String controller, String value) {
    if (isCount(value)) {
      ceilings.merge(controller, Long.parseLong(value), Math::min);
    }
  }

  private static void lowerQuota(Map<String, Long> ceilings, String quota, String period) {
    if (isCount(quota) && isCount(period)) {
      long micros = Long.parseLong(quota) * Cgroups.PERIOD_MICROS / Long.parseLong(period);
      ceilings.merge(CPU, micros, Math::min);
    }
  }

  /** Empty if the file is missing or closed to us. */
  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), ISO_8859_1).strip();
    } catch (IOException missing) {
      return "";
    }
  }
}

package dev.fence4j.launcher.limits;

import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where this process can make cgroups.
 *
 * @param parents for each usable controller, the group beneath which a launch's is made. With a
 *     route that is delegated, it is the mount instead.
 * @param ceilings the lowest limits that the JVM's own group is under and a new group would not
 *     inherit: bytes, processes, and microseconds in each {@link #PERIOD_MICROS}
 * @param mounts the mount points through which those groups could be changed
 */
record Cgroups(
    Route route, Map<String, Path> parents, Map<String, Long> ceilings, List<Path> mounts) {
  static final String MEMORY = "memory";
  static final String PIDS = "pids";
  static final String CPU = "cpu";
  static final String CPU_TIME = "cpuacct";
  static final List<String> CONTROLLERS = List.of(MEMORY, PIDS, CPU, CPU_TIME);
  static final long PERIOD_MICROS = 100_000;

  /** Starts the name of every launch's group. */
  static final String PREFIX = "fence-launch-";

  /** How a launch gets its group. */
  enum Route {
    V1("cgroup v1"),
    V2("cgroup v2"),
    /** The JVM is in the delegated group itself, and must first be moved beneath it. */
    V2_DELEGATED("cgroup v2"),
    /** The launcher starts in a scope that systemd delegates to it. */
    V2_SYSTEMD("cgroup v2, from systemd's user manager");

    final String description;

    Route(String description) {
      this.description = description;
    }
  }

  static Optional<Cgroups> of(Mechanism found) {
    Optional<String> route = found.fact("cgroup-route");
    if (route.isEmpty()) {
      return Optional.empty();
    }
    Map<String, Path> parents = new HashMap<>();
    Map<String, Long> ceilings = new HashMap<>();
    for (String name : CONTROLLERS) {
      found.fact("cgroup-" + name).ifPresent(path -> parents.put(name, Path.of(path)));
      found.fact("cgroup-most-" + name).ifPresent(most -> ceilings.put(name, Long.valueOf(most)));
    }
    List<Path> mounts = found.fact("cgroup-mounts").orElse("").lines().map(Path::of).toList();
    return Optional.of(new Cgroups(Route.valueOf(route.get()), parents, ceilings, mounts));
  }

  Mechanism addTo(Mechanism found) {
    List<String> points = mounts.stream().map(Path::toString).toList();
    Mechanism all =
        found
            .withFact("cgroup-route", route.name())
            .withFact("cgroup-mounts", String.join("\n", points));
    for (Map.Entry<String, Path> parent : parents.entrySet()) {
      all = all.withFact("cgroup-" + parent.getKey(), parent.getValue().toString());
    }
    for (Map.Entry<String, Long> most : ceilings.entrySet()) {
      all = all.withFact("cgroup-most-" + most.getKey(), most.getValue().toString());
    }
    return all;
  }

  boolean has(String controller) {
    return parents.containsKey(controller);
  }
}

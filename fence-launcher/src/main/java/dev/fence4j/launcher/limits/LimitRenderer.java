package dev.fence4j.launcher.limits;

import static dev.fence4j.launcher.limits.Cgroups.CPU;
import static dev.fence4j.launcher.limits.Cgroups.CPU_TIME;
import static dev.fence4j.launcher.limits.Cgroups.MEMORY;
import static dev.fence4j.launcher.limits.Cgroups.PIDS;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.ResourceLimits;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.limits.Cgroups.Route;
import dev.fence4j.launcher.plan.MountPlan;
import dev.fence4j.launcher.plan.SharedMemory;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Adds a policy's limits to the launcher's script. One that cannot be kept was tolerated. */
public final class LimitRenderer {
  /** A session's command server, and one command's shim with a thread that copies its output. */
  private static final int SESSION_TASKS = 3;

  private static final long LEAST_QUOTA_MICROS = 1_000;

  private final WrapRequest request;
  private final ResourceLimits limits;
  private final LauncherScript script;

  /** The directives for each parent group. In v1, controllers may share a hierarchy. */
  private final Map<Path, List<Object[]>> settings = new LinkedHashMap<>();

  public LimitRenderer(WrapRequest request, LauncherScript script) {
    this.request = request;
    this.script = script;
    limits = request.limits();
  }

  /** Whether the launch gets a cgroup of Fence's. */
  public static boolean usesCgroup(WrapRequest request) {
    return !request.limits().isEmpty() && Cgroups.of(request.mechanism()).isPresent();
  }

  /** How many of the launcher's own tasks are always in the group with a command. */
  public static int launcherTasks(WrapRequest request) {
    return ExtendedRequest.purposeOf(request) == Purpose.SESSION ? SESSION_TASKS : 0;
  }

  /** For a command that runs on the host's kernel, as a descendant of the launcher. */
  public void onHost() throws FenceException {
    if (request.mode() == Mode.ENFORCE) {
      SharedMemory.size(request).ifPresent(bytes -> script.limit("watch-files", bytes));
    }
    if (limits.isEmpty()) {
      return;
    }
    Optional<Cgroups> groups = Cgroups.of(request.mechanism());
    if (groups.isPresent()) {
      inCgroup(groups.get());
    } else if (LimitSupport.canWatch(request.mechanism())) {
      keep(LimitSupport.WATCHER, false);
      limits.memory().ifPresent(bytes -> script.limit("watch-memory"));
      limits.processes().ifPresent(count -> script.limit("watch-processes"));
    }
    watchTime();
  }

  /** For a container, whose engine is given the other limits. */
  public void inContainer() {
    if (!limits.isEmpty()) {
      addAmounts();
      script.limit("engine-cgroup");
      watchTime();
    }
  }

  /** For a launcher in a pod, whose resources keep the limits on memory and processors. */
  public void inPod() {
    addAmounts();
    limits.memory().ifPresent(bytes -> script.limit("pod-cgroup"));
    limits.processes().ifPresent(count -> script.limit("watch-processes"));
    describe(MEMORY, "the pod's resources");
    describe("processes", LimitSupport.WATCHER);
    describe("cpus", "the pod's resources");
    watchTime();
  }

  /** The launcher is told these even where it only reports on them. */
  private void addAmounts() {
    limits.memory().ifPresent(bytes -> script.limit("memory", bytes));
    limits.processes().ifPresent(count -> script.limit("processes", count));
  }

  private void keep(String keeper, boolean cpus) {
    addAmounts();
    describe(MEMORY, keeper);
    describe("processes", keeper);
    if (cpus) {
      describe("cpus", keeper);
    }
  }

  /** Says in the plan what keeps the limit of that name, if it is set. */
  public void describe(String name, String keeper) {
    limits.entries().stream()
        .filter(entry -> entry.startsWith(name + " "))
        .forEach(entry -> script.describeLimit(entry + ": " + keeper));
  }

  /** No kernel ends a group for its total time, so this is always the watcher's. */
  private void watchTime() {
    if (limits.cpuTime().isPresent() && LimitSupport.canWatch(request.mechanism())) {
      script.limit("watch-cpu-time", TimeUnit.MICROSECONDS.convert(limits.cpuTime().get()));
      describe("cpuTime", LimitSupport.WATCHER);
    }
  }

  private void inCgroup(Cgroups groups) throws FenceException {
    if (request.mode() == Mode.ENFORCE) {
      checkNotWritable(groups);
    }
    keep(groups.route().description, groups.has(CPU));
    boolean v1 = groups.route() == Route.V1;
    amount(groups, MEMORY, limits.memory()).ifPresent(bytes -> addMemory(groups, bytes));
    amount(groups, PIDS, limits.processes().map(count -> (long) count + launcherTasks(request)))
        .ifPresent(count -> add(groups, PIDS, "set", "pids.max", count));
    Optional<Long> micros = limits.cpus().map(cores -> Math.round(cores * Cgroups.PERIOD_MICROS));
    for (long wanted : amount(groups, CPU, micros).stream().toList()) {
      long quota = Math.max(wanted, LEAST_QUOTA_MICROS);
      if (v1) {
        add(groups, CPU, "set", "cpu.cfs_period_us", Cgroups.PERIOD_MICROS);
        add(groups, CPU, "set", "cpu.cfs_quota_us", quota);
      } else {
        add(groups, CPU, "set", "cpu.max", quota + " " + Cgroups.PERIOD_MICROS);
      }
    }
    if (limits.cpuTime().isPresent() && groups.has(CPU_TIME)) {
      settings.putIfAbsent(groups.parents().get(CPU_TIME), List.of());
    }
    if (settings.isEmpty()) {
      return;
    }
    if (groups.route() == Route.V2_SYSTEMD) {
      script.runUnder(LimitSupport.scopeCommand(request.mechanism()));
    }
    script.limit("cgroup-name", Cgroups.PREFIX + request.launchId());
    settings.forEach(
        (parent, directives) -> {
          script.limit(v1 || groups.route() == Route.V2 ? "cgroup" : "cgroup-delegated", parent);
          directives.forEach(script::limit);
        });
  }

  /** A v2 group lies beside the JVM's, and must not be a way out of the limits on that. */
  private static Optional<Long> amount(Cgroups groups, String controller, Optional<Long> wanted) {
    Optional<Long> ceiling = Optional.ofNullable(groups.ceilings().get(controller));
    if (!groups.has(controller) || wanted.isEmpty()) {
      return ceiling.filter(inherited -> groups.has(controller) && groups.route() != Route.V1);
    }
    return Optional.of(Math.min(wanted.get(), ceiling.orElse(Long.MAX_VALUE)));
  }

  /** Swap is closed, or a tree at its limit would go on growing there. */
  private void addMemory(Cgroups groups, long bytes) {
    if (groups.route() == Route.V1) {
      add(groups, MEMORY, "set", "memory.limit_in_bytes", bytes);
      add(groups, MEMORY, "set-if-present", "memory.memsw.limit_in_bytes", bytes);
      add(groups, MEMORY, "set", "memory.swappiness", 0);
      // A new group copies its parent's choice to pause a process in place of killing it.
      add(groups, MEMORY, "set", "memory.oom_control", 0);
      return;
    }
    add(groups, MEMORY, "set", "memory.max", bytes);
    if (limits.memory().isPresent()) {
      add(groups, MEMORY, "set-if-present", "memory.swap.max", 0);
    }
    if (limits.memory().isPresent() && launcherTasks(request) == 0) {
      add(groups, MEMORY, "set", "memory.oom.group", 1);
    }
  }

  private void add(Cgroups groups, String controller, Object... directive) {
    settings
        .computeIfAbsent(groups.parents().get(controller), parent -> new ArrayList<>())
        .add(directive);
  }

  /** The groups' files belong to the command's own user. */
  private void checkNotWritable(Cgroups groups) throws FenceException {
    for (Path mount : groups.mounts()) {
      if (MountPlan.allowsWritesIn(request.files(), mount)) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "The launch could write in %s, and so lift its limits.".formatted(Text.quoted(mount)),
            "Deny writing that folder, or grant less.");
      }
    }
  }
}

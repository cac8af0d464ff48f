package dev.fence4j.docker.internal.render;

import dev.fence4j.Guarantee;
import dev.fence4j.ResourceLimits;
import dev.fence4j.docker.internal.container.Installation;
import dev.fence4j.docker.internal.settings.ExtraFlag;
import dev.fence4j.launcher.limits.LimitRenderer;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * Turns a policy's limits into the engine's. Where the backend's options set one too, the lower
 * holds.
 */
public final class EngineLimits {
  private static final String ENGINE = "the engine";

  /** The container's init, and the launcher. */
  private static final int OWN_TASKS = 2;

  private final List<ExtraFlag> flags;

  private EngineLimits(List<ExtraFlag> options) {
    flags = new ArrayList<>(options);
  }

  public static Set<Guarantee> guarantees(Mechanism mechanism) {
    Installation engine = Installation.of(mechanism);
    Set<Guarantee> kept = new HashSet<>();
    if (engine.limitsMemory()) {
      kept.add(Guarantee.MEMORY_LIMIT);
    }
    if (engine.limitsTasks()) {
      kept.add(Guarantee.PROCESS_LIMIT);
    }
    if (engine.limitsMemory() && engine.limitsTasks()) {
      kept.add(Guarantee.KERNEL_LIMITS);
    }
    if (engine.limitsCpus()) {
      kept.add(Guarantee.CPU_LIMIT);
    }
    if (engine.linked() && LimitSupport.canWatch(mechanism)) {
      kept.add(Guarantee.CPU_TIME_LIMIT);
    }
    return kept;
  }

  public static Optional<String> remedy(Guarantee gap) {
    return Optional.ofNullable(
        switch (gap.name()) {
          case "memory-limit", "process-limit", "cpu-limit", "kernel-limits" ->
              "Give the engine that cgroup controller: docker info warns of those that it lacks.";
          case "cpu-time-limit" ->
              "The launcher keeps that limit, and must be able to see the container's processes:"
                  + " use an engine on this Linux machine.";
          default -> null;
        });
  }

  /** Adds the launcher's part to the script, and returns the options' flags with the limits'. */
  static List<ExtraFlag> render(
      WrapRequest request, List<ExtraFlag> options, LauncherScript script, Layout layout) {
    Installation engine = Installation.of(request.mechanism());
    ResourceLimits limits = request.limits();
    EngineLimits all = new EngineLimits(options);
    LimitRenderer launcher = new LimitRenderer(request, script);
    if (limits.memory().isPresent() && engine.limitsMemory()) {
      BigDecimal bytes = BigDecimal.valueOf(limits.memory().get());
      all.lower("--memory", bytes);
      if (engine.limitsSwap()) {
        all.lower("--memory-swap", bytes);
      } else {
        layout.warnings.add("This engine cannot limit swap, which the launch may use as well.");
      }
      launcher.describe("memory", ENGINE);
    }
    if (limits.processes().isPresent() && engine.limitsTasks()) {
      int tasks = limits.processes().get() + OWN_TASKS + LimitRenderer.launcherTasks(request);
      all.lower("--pids-limit", BigDecimal.valueOf(Math.min(tasks, ExtraFlag.MAX_PIDS)));
      String capped = ", which allows no container over " + ExtraFlag.MAX_PIDS;
      launcher.describe("processes", ENGINE + (tasks > ExtraFlag.MAX_PIDS ? capped : ""));
    }
    if (limits.cpus().isPresent() && engine.limitsCpus()) {
      // The engine refuses more cores than it has.
      double cores = Math.min(limits.cpus().get(), engine.cores());
      all.lower("--cpus", BigDecimal.valueOf(cores).setScale(3, RoundingMode.DOWN));
      launcher.describe("cpus", ENGINE);
    }
    if (engine.linked()) {
      launcher.inContainer();
    }
    return all.flags;
  }

  private void lower(String name, BigDecimal amount) {
    if (flags.stream()
        .noneMatch(flag -> flag.name().equals(name) && amountOf(flag).compareTo(amount) <= 0)) {
      flags.removeIf(flag -> flag.name().equals(name));
      flags.add(ExtraFlag.parse(name + "=" + amount.stripTrailingZeros().toPlainString()));
    }
  }

  private static BigDecimal amountOf(ExtraFlag flag) {
    String value = flag.text().substring(flag.name().length() + 1).toLowerCase(Locale.ROOT);
    String unit = value.replaceAll("[^kmg]", "");
    int power = unit.isEmpty() ? 0 : "kmg".indexOf(unit) + 1;
    return new BigDecimal(value.replaceAll("[kmgb]", ""))
        .multiply(BigDecimal.valueOf(1024).pow(power));
  }
}

package dev.fence4j.config.internal.policy;

import dev.fence4j.Policy;
import dev.fence4j.ResourceLimits;
import dev.fence4j.config.internal.json.JsonWriter;
import dev.fence4j.config.internal.json.Value;
import dev.fence4j.internal.util.Sizes;
import java.time.Duration;
import java.util.Map;

/** The {@code limits} object of a policy, project or machine file. */
public final class LimitsFormat {
  private LimitsFormat() {}

  static void read(Value limits, Policy.Builder policy) {
    Value memory = limits.get("memory");
    if (memory.isText()) {
      memory.apply(() -> policy.limitMemory(Sizes.parse(memory.text().orElseThrow())));
    } else {
      memory
          .decimal()
          .ifPresent(bytes -> memory.apply(() -> policy.limitMemory(bytes.longValue())));
    }
    Value processes = limits.get("processes");
    if (processes.isPresent()) {
      int count = (int) processes.number(1, Integer.MAX_VALUE, "write a whole number from 1");
      processes.apply(() -> policy.limitProcesses(count));
    }
    Value cpus = limits.get("cpus");
    cpus.decimal().ifPresent(cores -> cpus.apply(() -> policy.limitCpus(cores)));
    Value time = limits.get("cpuTime");
    time.decimal()
        .map(seconds -> Duration.ofMillis(Math.round(seconds * 1000)))
        .ifPresent(duration -> time.apply(() -> policy.limitCpuTime(duration)));
    limits.refuseOtherKeys();
  }

  /** Adds the limits of another layer, so that the lower of each holds. */
  public static void add(Policy.Builder policy, ResourceLimits limits) {
    limits.memory().ifPresent(policy::limitMemory);
    limits.processes().ifPresent(policy::limitProcesses);
    limits.cpus().ifPresent(policy::limitCpus);
    limits.cpuTime().ifPresent(policy::limitCpuTime);
  }

  static Map<String, Object> write(ResourceLimits limits) {
    return JsonWriter.object(
        "memory", limits.memory(),
        "processes", limits.processes(),
        "cpus", limits.cpus(),
        "cpuTime", limits.cpuTime().map(time -> time.toMillis() / 1000.0));
  }
}

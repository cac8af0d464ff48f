package dev.fence4j.docker.internal.container;

import dev.fence4j.FenceException;
import dev.fence4j.docker.internal.engine.Client;
import dev.fence4j.docker.internal.engine.Remedies;
import dev.fence4j.docker.internal.settings.ExtraFlag;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What {@code docker info} says that the engine can do. */
record EngineInfo(List<String> words) {
  private static final String TASKS = "PidsLimit";
  private static final String SWAP = "SwapLimit";

  /** The feature that each flag needs. An engine that lacks it only warns, and ignores the flag. */
  private static final Map<String, String> NEEDED_BY_FLAG =
      Map.of(
          "--memory", "MemoryLimit",
          "--memory-reservation", "MemoryLimit",
          "--memory-swap", SWAP,
          "--pids-limit", TASKS,
          "--cpus", "CPUCfsQuota",
          "--cpu-period", "CPUCfsQuota",
          "--cpu-quota", "CPUCfsQuota",
          "--cpu-shares", "CPUShares",
          "--cpuset-cpus", "CPUSet",
          "--cpuset-mems", "CPUSet");

  static EngineInfo ask(Client client) throws FenceException {
    StringBuilder format = new StringBuilder("{{range .SecurityOptions}}{{.}} {{end}}");
    format.append("CgroupDriver={{.CgroupDriver}} NCPU={{.NCPU}} ");
    NEEDED_BY_FLAG.values().stream()
        .distinct()
        .forEach(ability -> format.append(ability + "={{." + ability + "}} "));
    return new EngineInfo(List.of(client.ask("info", "--format", format.toString()).split(" ")));
  }

  boolean rootless() {
    return words.contains("name=rootless");
  }

  boolean limitsTasks() {
    return has(TASKS);
  }

  boolean limitsMemory() {
    return has("MemoryLimit");
  }

  boolean limitsSwap() {
    return has(SWAP);
  }

  boolean limitsCpus() {
    return has("CPUCfsQuota");
  }

  Optional<String> cores() {
    return words.stream()
        .filter(word -> word.matches("NCPU=[1-9][0-9]{0,3}"))
        .map(word -> word.substring("NCPU=".length()))
        .findFirst();
  }

  private boolean has(String ability) {
    return hasCgroups() && words.contains(ability + "=true");
  }

  /** Early rootless engines of 20.10 claim every limit even when they have no cgroups. */
  private boolean hasCgroups() {
    return !words.contains("CgroupDriver=none");
  }

  /** Refuses an engine that would not run a container as it was asked to. */
  void require(List<ExtraFlag> flags) throws FenceException {
    if (words.contains("name=userns")) {
      throw Remedies.missing(
          "This engine remaps user ids (userns-remap), so a container cannot use your files.",
          "Use rootless Docker, or an engine without that setting.");
    }
    for (ExtraFlag flag : flags) {
      String ability = NEEDED_BY_FLAG.get(flag.name());
      if (ability != null && !has(ability)) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "This engine would not apply %s: docker info shows no %s."
                .formatted(flag, hasCgroups() ? ability : "cgroup driver"),
            remedyForLacking(ability));
      }
    }
  }

  private String remedyForLacking(String ability) {
    if (ability.equals(SWAP) && hasCgroups()) {
      return "Turn on the kernel's swap accounting. Or, to limit memory and leave swap unlimited,"
          + " give flag(\"--memory=SIZE\") alone.";
    }
    return "Give the engine that cgroup controller, or remove the limit."
        + (rootless()
            ? " A rootless engine needs cgroup v2, systemd, and \"Delegate=cpu cpuset io memory"
                + " pids\" for user@.service."
            : "");
  }
}

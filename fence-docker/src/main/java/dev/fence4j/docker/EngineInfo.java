package dev.fence4j.docker;

import dev.fence4j.FenceException;
import java.util.List;
import java.util.Map;

/** What {@code docker info} says that the engine can do. */
record EngineInfo(List<String> words) {
  private static final String TASKS = "PidsLimit";

  /** Where the engine lacks one of these, it drops the flag with a warning and runs on. */
  private static final Map<String, String> NEEDED_BY_FLAG =
      Map.of(
          "--memory", "MemoryLimit",
          "--memory-reservation", "MemoryLimit",
          "--memory-swap", "SwapLimit",
          "--pids-limit", TASKS,
          "--cpus", "CPUCfsQuota",
          "--cpu-period", "CPUCfsQuota",
          "--cpu-quota", "CPUCfsQuota",
          "--cpu-shares", "CPUShares",
          "--cpuset-cpus", "CPUSet",
          "--cpuset-mems", "CPUSet");

  static EngineInfo ask(Client client) throws FenceException {
    StringBuilder format = new StringBuilder("{{range .SecurityOptions}}{{.}} {{end}}");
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

  private boolean has(String ability) {
    return words.contains(ability + "=true");
  }

  /** Refuses an engine that would not run a container as it was asked to. */
  void require(List<ExtraFlag> flags) throws FenceException {
    if (words.contains("name=userns")) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "This engine remaps user ids (userns-remap), so a container cannot use your files.",
          "Use rootless Docker, or an engine without that setting.");
    }
    for (ExtraFlag flag : flags) {
      String ability = NEEDED_BY_FLAG.get(flag.name());
      if (ability != null && !has(ability)) {
        throw new FenceException(
            FenceException.BACKEND_FAILED,
            "This engine would not apply %s: docker info shows no %s.".formatted(flag, ability),
            "Give the engine that cgroup controller, or remove the limit. For memory without swap,"
                + " use flag(\"--memory=SIZE\").");
      }
    }
  }
}

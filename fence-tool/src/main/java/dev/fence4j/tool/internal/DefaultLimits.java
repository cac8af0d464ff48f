package dev.fence4j.tool.internal;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.MachineMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Limits that ordinary work never meets, and that keep a runaway command from taking the host down.
 */
final class DefaultLimits {
  private static final int PROCESSES = 4_096;

  private static final long LEAST_MEMORY = 256L << 20;

  private DefaultLimits() {}

  /** Adds each limit that the policy does not set and that its backend can keep for a session. */
  static Policy addTo(Policy policy, Sandbox sandbox, Command defaults, Set<Guarantee> kept) {
    if (!kept.contains(Guarantee.SHARED_SESSION)) {
      return policy;
    }
    Policy.Builder limited = policy.toBuilder();
    // A pod reserves its limit on a node, whose size has nothing to do with this machine's.
    if (policy.limits().memory().isEmpty()
        && kept.containsAll(Set.of(Guarantee.MEMORY_LIMIT, Guarantee.LIVE_FILES))) {
      limited.limitMemory(Math.max(LEAST_MEMORY, availableMemory() / 4 * 3));
    }
    if (policy.limits().processes().isEmpty() && kept.contains(Guarantee.PROCESS_LIMIT)) {
      limited.limitProcesses(PROCESSES);
    }
    try {
      return sandbox.plan(limited.build(), defaults).policy();
    } catch (FenceException grantsTheCgroups) {
      Log.warn("The tools have no default limits: " + grantsTheCgroups.problem());
      return policy;
    }
  }

  /** The machine's memory, or its container's if that is less. */
  private static long availableMemory() {
    return Stream.of("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
        .flatMap(file -> numberIn(file).stream())
        .reduce(MachineMemory.bytes(), Math::min);
  }

  private static Optional<Long> numberIn(String file) {
    try {
      Matcher found = Pattern.compile("^(\\d{1,18})\\b").matcher(Files.readString(Path.of(file)));
      return found.find() ? Optional.of(Long.valueOf(found.group(1))) : Optional.empty();
    } catch (IOException notOnThisSystem) {
      return Optional.empty();
    }
  }
}

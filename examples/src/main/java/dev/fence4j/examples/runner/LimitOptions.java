package dev.fence4j.examples.runner;

import dev.fence4j.Policy;
import dev.fence4j.internal.util.Sizes;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The limits on the whole tree. */
final class LimitOptions {
  @Option(names = "--memory", paramLabel = "SIZE", description = "Limit memory, as in 512m or 2g.")
  @Nullable String memory;

  @Option(names = "--processes", paramLabel = "N", description = "Limit processes.")
  @Nullable Integer processes;

  @Option(names = "--cpus", paramLabel = "N", description = "Limit the processors, as in 0.5.")
  @Nullable Double cpus;

  @Option(names = "--cpu-time", paramLabel = "SECONDS", description = "Limit processor time.")
  @Nullable Double cpuSeconds;

  void addTo(Policy.Builder policy) {
    Optional.ofNullable(memory).map(Sizes::parse).ifPresent(policy::limitMemory);
    Optional.ofNullable(processes).ifPresent(policy::limitProcesses);
    Optional.ofNullable(cpus).ifPresent(policy::limitCpus);
    Optional.ofNullable(cpuSeconds)
        .map(seconds -> Duration.ofMillis(Math.round(seconds * 1000)))
        .ifPresent(policy::limitCpuTime);
  }
}

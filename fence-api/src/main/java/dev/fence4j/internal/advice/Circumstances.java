package dev.fence4j.internal.advice;

import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.ResolvedPolicy;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;

/**
 * What advice needs to know of a launch.
 *
 * @param hosts the rules as they are now, which a session may have changed
 * @param hasProxy false also for a proxy that only names the hosts of a closed launch
 * @param homes the person's, as real paths
 * @param variables the host's, which may hold secrets
 * @param succeeded whether it has ended with a status of 0 that speaks for all of it
 */
public record Circumstances(
    ResolvedPolicy resolved,
    HostRules hosts,
    boolean hasProxy,
    Set<Path> homes,
    Map<String, String> variables,
    Path directory,
    CommandText command,
    boolean succeeded) {
  /** Leaves the variables out. */
  @Override
  public String toString() {
    return "Circumstances";
  }
}

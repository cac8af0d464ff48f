package dev.fence4j.internal.policy;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.spi.Access;
import java.nio.file.Files;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A policy with its paths resolved and its hosts parsed. It says nothing of any command.
 *
 * @param hosts with those of the keys and the request rules
 * @param hasKeyInEnvironment whether a variable of the host's holds a key's value
 */
public record ResolvedPolicy(
    Policy policy,
    ResolvedFiles files,
    HostRules hosts,
    HttpRules http,
    boolean hasKeyInEnvironment) {
  public static ResolvedPolicy of(
      Policy policy, ResolvedFiles files, HttpRules http, Map<String, String> environment) {
    HostRules hosts = http.addTo(HostRules.parse(policy.allowedHosts(), policy.deniedHosts()));
    boolean isInEnvironment =
        !http.keys().isEmpty()
            && Stream.concat(environment.values().stream(), System.getenv().values().stream())
                .anyMatch(http::hasValueIn);
    return new ResolvedPolicy(policy, files, hosts, http, isInEnvironment);
  }

  public boolean needsProxy() {
    return !policy.allowsAllNetwork()
        && (policy.mode() == Mode.MONITOR || !hosts.allowed().isEmpty());
  }

  /** The guarantees that a backend must keep for this policy, tolerated ones included. */
  public Set<Guarantee> needs(boolean terminal) {
    Set<Guarantee> needs = new LinkedHashSet<>(policy.required());
    if (terminal) {
      needs.add(Guarantee.TERMINAL);
    }
    needs.addAll(policy.limits().guarantees());
    if (policy.mode() == Mode.MONITOR) {
      needs.add(Guarantee.MONITOR);
      return needs;
    }
    needs.addAll(
        List.of(
            Guarantee.WRITES_CONFINED,
            Guarantee.METADATA_CONFINED,
            Guarantee.READ_DENY,
            Guarantee.HOST_SOCKETS_CLOSED,
            Guarantee.SIGNALS_CONFINED,
            policy.allowsAllNetwork() ? Guarantee.OPEN_NETWORK : Guarantee.NETWORK_CLOSED));
    if (files.hasNestedDeny()) {
      needs.add(Guarantee.NESTED_DENY);
    }
    if (!files.pinnedLinks().isEmpty()) {
      needs.add(Guarantee.LINKED_DENY);
    }
    if (policy.confinesReads()) {
      needs.add(Guarantee.READS_CONFINED);
    }
    if (needsProxy()) {
      needs.add(Guarantee.HOST_LIST);
    }
    if (hasKeyInEnvironment) {
      needs.add(Guarantee.HOST_ENVIRONMENT_HIDDEN);
    }
    if (policy.allowsAllNetwork() && !hosts.denied().isEmpty()) {
      needs.add(Guarantee.OPEN_NETWORK_DENY);
    }
    return needs;
  }

  /** Whether a denied path has been deleted since it was resolved. */
  public boolean hasLostADeniedPath() {
    return files.regions().stream()
        .filter(region -> region.exists() && region.access() != Access.WRITE)
        .anyMatch(region -> Files.notExists(region.path()));
  }
}

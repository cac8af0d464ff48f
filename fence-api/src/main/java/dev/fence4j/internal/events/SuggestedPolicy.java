package dev.fence4j.internal.events;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.Watching;
import dev.fence4j.internal.advice.Circumstances;
import dev.fence4j.internal.advice.GrantMerger;
import dev.fence4j.internal.advice.LearnedToolchains;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.PrivateRanges;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The policy under which a monitored launch would have gone through, and what it leaves out. */
public record SuggestedPolicy(
    Policy policy,
    List<String> toolchains,
    Policy withToolchains,
    List<String> flagged,
    boolean complete) {
  private static final String REASON = "seen under Monitor";

  static SuggestedPolicy of(
      Circumstances launched, Set<Guarantee> kept, AccessesBeyondPolicy seen, Watching watching) {
    LearnedToolchains tools = new LearnedToolchains(launched, seen.writes, seen.reads, seen.hosts);
    List<String> hosts = tools.otherHosts(seen.hosts);
    List<String> flagged = new ArrayList<>();
    Policy alone = learn(launched, kept, seen.writes, seen.reads, hosts, flagged);
    Policy withToolchains = alone;
    if (!tools.names().isEmpty()) {
      // A toolchain passes on the settings that the first policy had to flag.
      flagged.clear();
      List<Path> writes = tools.others(seen.writes);
      withToolchains = learn(launched, kept, writes, tools.others(seen.reads), hosts, flagged);
    }
    seen.others.stream().map(other -> other + ": no rule allows this").forEach(flagged::add);
    return new SuggestedPolicy(
        alone,
        tools.names(),
        withToolchains,
        flagged.stream().map(Text::printable).toList(),
        !seen.overflowed && watching.status() == Watching.Status.ON);
  }

  private static Policy learn(
      Circumstances launched,
      Set<Guarantee> kept,
      Collection<Path> writes,
      Collection<Path> reads,
      Collection<String> hosts,
      List<String> flagged) {
    Policy.Builder suggested = launched.resolved().policy().toBuilder().mode(Mode.ENFORCE);
    GrantMerger merger = new GrantMerger(launched, flagged::add);
    List<Path> writable = merger.writes(writes);
    for (Path path : writable) {
      if (kept.contains(Guarantee.NESTED_DENY) && merger.isWorkspace(path)) {
        suggested.workspace(path);
      } else {
        suggested.allowWrite(path, REASON);
      }
    }
    merger.reads(reads, writable).forEach(path -> suggested.allowRead(path, REASON));
    for (String host : hosts) {
      allow(host, launched.resolved().hosts(), suggested)
          .ifPresent(why -> flagged.add("connect " + host + ": " + why));
    }
    return suggested.build();
  }

  /** Adds the host, or else returns why it cannot be added. */
  private static Optional<String> allow(String host, HostRules rules, Policy.Builder suggested) {
    try {
      Endpoint endpoint = Endpoint.parse(host);
      if (rules.denyMatching(endpoint).isPresent()) {
        return Optional.of("denied by the policy");
      }
      if (endpoint.address().filter(PrivateRanges::mayHoldCredentials).isPresent()) {
        return Optional.of("such an address can lead to this machine's cloud credentials");
      }
      if (rules.allows(endpoint)) {
        return Optional.of("it is listed, and its address is not");
      }
      suggested.allowHost(host);
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }
}

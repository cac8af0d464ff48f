package dev.fence4j.internal.events;

import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.Watching;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.GrantMerger;
import dev.fence4j.internal.policy.ResolvedPolicy;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The policy under which a monitored launch would have gone through, and what it leaves out. */
public record SuggestedPolicy(Policy policy, List<String> flagged, boolean complete) {
  private static final String REASON = "seen under Monitor";

  static SuggestedPolicy of(
      ResolvedPolicy launched, Set<Guarantee> kept, AccessesBeyondPolicy seen, Watching watching) {
    Policy.Builder suggested = launched.policy().toBuilder().mode(Mode.ENFORCE);
    List<String> flagged = new ArrayList<>();
    GrantMerger merger = new GrantMerger(launched.files(), flagged::add);
    List<Path> writable = merger.writes(seen.writes);
    for (Path path : writable) {
      if (kept.contains(Guarantee.NESTED_DENY)
          && GrantMerger.isUntouchedProject(path, seen.writes)) {
        suggested.workspace(path);
      } else {
        suggested.allowWrite(path, REASON);
      }
    }
    merger.reads(seen.reads, writable).forEach(path -> suggested.allowRead(path, REASON));
    for (String host : seen.hosts) {
      allow(host, launched.hosts(), suggested)
          .ifPresent(why -> flagged.add("connect " + host + ": " + why));
    }
    seen.others.forEach(other -> flagged.add(other + ": no rule allows this"));
    return new SuggestedPolicy(
        suggested.build(),
        flagged.stream().map(Text::printable).toList(),
        !seen.overflowed && watching.status() == Watching.Status.ON);
  }

  /** Adds the host, or else returns why it cannot be added. */
  private static Optional<String> allow(String host, HostRules rules, Policy.Builder suggested) {
    try {
      Endpoint endpoint = Endpoint.parse(host);
      if (rules.denyMatching(endpoint).isPresent()) {
        return Optional.of("denied by the policy");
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

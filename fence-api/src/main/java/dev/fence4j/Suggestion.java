package dev.fence4j;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.policy.Folding;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A policy under which a monitored run would have gone through, for a person to review. The child
 * chose what it touched, so this is no evidence that the access is safe. Immutable.
 */
public final class Suggestion {
  private static final String REASON = "seen under Monitor";

  private final Policy policy;
  private final List<String> flagged = new ArrayList<>();
  private final boolean complete;

  Suggestion(Plan plan, Shortfall shortfall, Watching watching) {
    Policy.Builder suggested = plan.policy().toBuilder().mode(Mode.ENFORCE);
    Folding folding = new Folding(plan.resolvedFiles(), flagged::add);
    List<Path> writable = folding.writes(shortfall.writes);
    boolean canProtect = plan.check().guarantees().contains(Guarantee.NESTED_DENY);
    for (Path path : writable) {
      if (canProtect && Folding.isUntouchedProject(path, shortfall.writes)) {
        suggested.workspace(path);
      } else {
        suggested.allowWrite(path, REASON);
      }
    }
    folding.reads(shortfall.reads, writable).forEach(path -> suggested.allowRead(path, REASON));
    shortfall.hosts.forEach(
        host ->
            allow(
                host,
                HostRules.parse(plan.policy().allowedHosts(), plan.policy().deniedHosts()),
                suggested));
    shortfall.others.forEach(other -> flagged.add(other + ": no rule allows this"));
    flagged.replaceAll(Text::printable);
    policy = suggested.build();
    complete = !shortfall.overflowed && watching.status() == Watching.Status.ON;
  }

  private void allow(String host, HostRules rules, Policy.Builder suggested) {
    try {
      Endpoint endpoint = Endpoint.parse(host);
      if (rules.denyMatching(endpoint).isPresent()) {
        flagged.add("connect " + host + ": denied by the policy");
      } else if (rules.allows(endpoint)) {
        flagged.add("connect " + host + ": it is listed, and its address is not");
      } else {
        suggested.allowHost(host);
      }
    } catch (IllegalArgumentException e) {
      flagged.add("connect " + host + ": " + e.getMessage());
    }
  }

  /**
   * The launch's own policy under {@link Mode#ENFORCE}, with the fewest folders and hosts added.
   */
  public Policy policy() {
    return policy;
  }

  /**
   * What the run did that is not granted, a line each with the reason: credential stores, the
   * policy's own denies, start-up files, and what only too broad a grant would allow.
   */
  public List<String> flagged() {
    return List.copyOf(flagged);
  }

  /** False if accesses went unseen, or there were too many to keep. */
  public boolean complete() {
    return complete;
  }
}

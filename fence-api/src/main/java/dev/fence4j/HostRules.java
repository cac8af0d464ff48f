package dev.fence4j;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** What a host list means: a deny wins, and an unlisted host is refused. Immutable. */
public final class HostRules {
  private final List<HostPattern> allowed;
  private final List<HostPattern> denied;

  private HostRules(List<HostPattern> allowed, List<HostPattern> denied) {
    this.allowed = allowed;
    this.denied = denied;
  }

  /** Copies both lists. */
  public static HostRules of(Collection<HostPattern> allowed, Collection<HostPattern> denied) {
    return new HostRules(List.copyOf(allowed), List.copyOf(denied));
  }

  /** The allow entries, in the order given. */
  public List<HostPattern> allowed() {
    return allowed;
  }

  /** The deny entries, in the order given. */
  public List<HostPattern> denied() {
    return denied;
  }

  /** Whether an allow entry matches and no deny entry does. */
  public boolean allows(Endpoint endpoint) {
    return denyMatching(endpoint).isEmpty() && allowMatching(endpoint).isPresent();
  }

  /** The first allow entry that matches, whether or not a deny overrides it. */
  public Optional<HostPattern> allowMatching(Endpoint endpoint) {
    return allowed.stream().filter(pattern -> pattern.matches(endpoint)).findFirst();
  }

  /** The first deny entry that matches. */
  public Optional<HostPattern> denyMatching(Endpoint endpoint) {
    return denied.stream().filter(pattern -> pattern.matches(endpoint)).findFirst();
  }
}

package dev.fence4j.internal.net;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** What a host list means: a deny wins, and an unlisted host is refused. Immutable. */
public record HostRules(List<HostPattern> allowed, List<HostPattern> denied) {
  /** The most entries in a policy, and in each of a session's lists. */
  public static final int MAX_ENTRIES = 10_000;

  /** Starts the rule of each event whose host no entry names. */
  public static final String UNLISTED = "not on the allow list";

  /** The whole rule, if someone was asked about such a host and said no. */
  public static final String DECLINED = UNLISTED + ", and the decider declined";

  /** Copies both lists. */
  public static HostRules of(Collection<HostPattern> allowed, Collection<HostPattern> denied) {
    return new HostRules(List.copyOf(allowed), List.copyOf(denied));
  }

  /** From the entries that a policy or a request gives. */
  public static HostRules parse(List<String> allowed, List<String> denied) {
    return new HostRules(parse(allowed), parse(denied));
  }

  private static List<HostPattern> parse(List<String> entries) {
    return entries.isEmpty() ? List.of() : entries.stream().map(HostPattern::parse).toList();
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

package dev.fence4j.internal.net;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** A boundary's keys and request rules. The proxy reads each request to their hosts. Immutable. */
public record HttpRules(List<BoundaryKey> keys, List<RequestRule> requests) {
  public static final HttpRules NONE = new HttpRules(List.of(), List.of());

  public boolean isEmpty() {
    return keys.isEmpty() && requests.isEmpty();
  }

  /** The hosts that these allow. */
  public List<HostPattern> hosts() {
    return Stream.concat(
            keys.stream().flatMap(key -> key.hosts.stream()),
            requests.stream().map(RequestRule::host))
        .toList();
  }

  /**
   * The listed rules, with these hosts before the others, so that their spelling is the one used.
   */
  public HostRules addTo(HostRules listed) {
    if (isEmpty()) {
      return listed;
    }
    List<String> allowed =
        Stream.concat(hosts().stream(), listed.allowed().stream())
            .map(HostPattern::toString)
            .distinct()
            .toList();
    return HostRules.of(allowed.stream().map(HostPattern::parse).toList(), listed.denied());
  }

  public List<BoundaryKey> keysFor(Endpoint target) {
    return keys.stream().filter(key -> key.goesTo(target)).toList();
  }

  /** Whether the proxy must read the requests to this endpoint. */
  public boolean covers(Endpoint target, HostRules listed) {
    return !isEmpty() && (!keysFor(target).isEmpty() || !narrowing(target, listed).isEmpty());
  }

  /**
   * The rules that leave this endpoint open to matching requests only. A rule with a port also
   * closes its host's other ports, which may well serve the same site, unless an entry names one.
   * On loopback each port is another server, and each spelling of a port is the same one.
   */
  public List<RequestRule> narrowing(Endpoint target, HostRules listed) {
    return requests.stream().filter(rule -> narrows(rule.host(), target, listed)).toList();
  }

  private static boolean narrows(HostPattern host, Endpoint target, HostRules listed) {
    int port = host.port().orElse(target.port());
    if (target.isLoopback()) {
      return host.isLoopback() && port == target.port();
    }
    return host.matches(target)
        || (host.matches(target.withPort(port))
            && listed.allowed().stream()
                .noneMatch(entry -> entry.port().isPresent() && entry.matches(target)));
  }

  /** Whether a key could go to whoever listens on this port of the host's loopback. */
  public boolean hasKeyAtLoopback(int port) {
    return keys.stream()
        .flatMap(key -> key.hosts.stream())
        .anyMatch(host -> host.isLoopback() && host.port().orElse(0) == port);
  }

  /** Whether the proxy must read the requests to this port of the host's loopback, or to any. */
  public boolean coversLoopback(OptionalInt port) {
    return hosts().stream()
        .anyMatch(
            host ->
                host.isLoopback()
                    && (port.isEmpty() || host.port().isEmpty() || host.port().equals(port)));
  }

  /** The text, with each key's stand-in in place of the value that it had at first. */
  public String hideValuesIn(String text) {
    Map<String, String> byValue = new LinkedHashMap<>();
    keys.forEach(key -> byValue.putIfAbsent(key.firstValue, key.standIn));
    return KeyText.hide(text, byValue);
  }

  public boolean hasValueIn(String text) {
    return !keys.isEmpty() && !hideValuesIn(text).equals(text);
  }
}

package dev.fence4j.seatbelt;

import static dev.fence4j.seatbelt.Filter.Address.ANY_PORT;
import static dev.fence4j.seatbelt.Filter.Side.LOCAL;
import static dev.fence4j.seatbelt.Filter.Side.REMOTE;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.HomeRules;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.seatbelt.Filter.Address;
import dev.fence4j.seatbelt.Filter.Side;
import dev.fence4j.spi.WrapRequest;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * The network rules of a profile. All of them are allows, because a deny after a broad allow is
 * reported to work for only some ports. Outbound traffic is never filtered by its local address,
 * since such a rule would allow any peer.
 */
final class NetworkSection {
  static final String OUTBOUND = "network-outbound";
  private static final String BIND = "network-bind";
  private static final String INBOUND = "network-inbound";
  private static final Path RESOLVER = Path.of("/private/var/run/mDNSResponder");

  /**
   * A policy turns an option on for one launch by tolerating one of these. Requiring own-servers
   * does not, because a project's file may require anything but may tolerate nothing.
   */
  private static final Guarantee PORTS_CLOSED = Guarantee.named("seatbelt.local-ports-closed");

  private static final Guarantee TRUST_CLOSED = Guarantee.named("seatbelt.trust-service-closed");

  private NetworkSection() {}

  static List<Rule> rules(WrapRequest request, Options options) throws FenceException {
    if (hasLocalServers(request, options)
        && ExtendedRequest.httpRulesOf(request).coversLoopback(OptionalInt.empty())) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          "With local servers allowed, the command could reach or take a port of localhost that has"
              + " a key or a request rule.",
          "Turn local servers off for this launch, or leave that entry out.");
    }
    List<Rule> rules = new ArrayList<>();
    Path own = request.temporaryFolder();
    rules.add(Rule.allow("Serve the launch's own Unix sockets.", sockets(LOCAL, own), BIND));
    rules.add(Rule.allow("Reach them.", sockets(REMOTE, own), OUTBOUND));
    for (Path home : HomeRules.of(request.files()).folder().stream().toList()) {
      rules.add(Rule.allow("Serve those in its private home.", sockets(LOCAL, home), BIND));
      rules.add(Rule.allow("Reach them.", sockets(REMOTE, home), OUTBOUND));
    }
    if (request.openNetwork() || hasLocalServers(request, options)) {
      rules.add(Rule.allow("Listen on any port.", anyPort(LOCAL, true), BIND, INBOUND));
    }
    if (request.openNetwork()) {
      rules.add(Rule.allow("Reach any host.", anyPort(REMOTE, true), OUTBOUND));
      rules.add(Rule.allow("Resolve names.", sockets(REMOTE, RESOLVER), OUTBOUND));
      rules.addAll(Baseline.OPEN_NETWORK.rules());
    } else if (hasLocalServers(request, options)) {
      rules.add(Rule.allow("Reach any port of this Mac.", anyPort(REMOTE, false), OUTBOUND));
    }
    if (request.openNetwork() || hasTrustService(request, options)) {
      rules.addAll(Baseline.TRUST_SERVICE.rules());
    }
    rules.add(Rule.allow("The proxy.", ports(proxyPort(request).stream(), false), OUTBOUND));
    rules.add(Rule.allow("Listed ports.", ports(directPorts(request).stream(), true), OUTBOUND));
    return rules;
  }

  /** The option is off for a policy that requires a closed network, as the trial's policy does. */
  static boolean hasLocalServers(WrapRequest request, Options options) {
    return (options.localServers() || request.tolerated().contains(PORTS_CLOSED))
        && !request.required().contains(Guarantee.NETWORK_CLOSED);
  }

  /** With no host to reach, the service has nothing to verify and could only leak data. */
  static boolean hasTrustService(WrapRequest request, Options options) {
    return (options.trustService() || request.tolerated().contains(TRUST_CLOSED))
        && listsHosts(request)
        && !request.required().contains(Guarantee.NETWORK_CLOSED);
  }

  static boolean listsHosts(WrapRequest request) {
    return !request.openNetwork() && !request.allowedHosts().isEmpty();
  }

  /** Zero in a plan, which starts no proxy. */
  static Optional<Integer> proxyPort(WrapRequest request) {
    return request.proxy().map(address -> ((InetSocketAddress) address).getPort());
  }

  /** The listed loopback ports, for clients with no proxy support, such as a database's. */
  static List<Integer> directPorts(WrapRequest request) {
    HostRules hosts = HostRules.parse(request.allowedHosts(), request.deniedHosts());
    return hosts.allowed().stream()
        .filter(entry -> !request.openNetwork() && entry.isLoopback())
        .map(HostPattern::port)
        .flatMap(port -> port.stream().boxed())
        .distinct()
        .filter(port -> loopback(port).anyMatch(hosts::allows))
        // Seatbelt cannot tell these addresses apart, so a deny on one is left to the proxy.
        .filter(port -> loopback(port).allMatch(end -> hosts.denyMatching(end).isEmpty()))
        .toList();
  }

  private static Stream<Endpoint> loopback(int port) {
    return Stream.of("localhost", "127.0.0.1", "::1").map(host -> Endpoint.of(host, port));
  }

  private static List<Filter> ports(Stream<Integer> ports, boolean tcpOnly) {
    return ports.<Filter>map(port -> new Address(REMOTE, tcpOnly, false, port)).toList();
  }

  private static List<Filter> anyPort(Side side, boolean anyHost) {
    return List.of(new Address(side, false, anyHost, ANY_PORT));
  }

  private static List<Filter> sockets(Side side, Path path) {
    return MacPaths.filters(List.of(path), Filter.Kind.SUBPATH).stream()
        .<Filter>map(filter -> new Filter.UnixSocket(side, filter))
        .toList();
  }
}

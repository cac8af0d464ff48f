package dev.fence4j.internal.boundary;

import dev.fence4j.Mode;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.Relay;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How the child reaches the proxy, and the listed ports of the host's loopback.
 *
 * @param port where the child finds the proxy on 127.0.0.1
 * @param proxiedLoopback loopback entries that have no relay, so that clients must send them to the
 *     proxy
 * @param redirects as {@code ExtendedRequest.redirects}
 */
public record ProxyRouting(
    SocketAddress proxy,
    int port,
    List<Relay> relays,
    List<HostPattern> proxiedLoopback,
    Map<String, Integer> redirects) {
  /** Always IPv4, which every client and every kernel has. */
  public static final String LOOPBACK = "127.0.0.1";

  /** Below the range that the kernel assigns from, and not a port that servers ask for. */
  private static final int RELAY_PORT = 31_280;

  /** The child's side has no capability to listen on a lower port. */
  private static final int FIRST_OPEN_PORT = 1024;

  private record Listener(@Override InetSocketAddress listener, @Override Optional<String> tunnel)
      implements Relay {}

  public static InetSocketAddress anyLoopbackPort() {
    return new InetSocketAddress(LOOPBACK, 0);
  }

  /** Where a boundary's proxy is to listen. */
  static SocketAddress listenAddress(SelectedBackend backend) {
    return route(backend) == ProxyRoute.RELAY
        ? UnixDomainSocketAddress.of(backend.spec().folder().resolve("proxy"))
        : anyLoopbackPort();
  }

  /** For a proxy at a loopback port that the child shares, or else behind relays. */
  static ProxyRouting to(SocketAddress proxy, SelectedBackend backend, HostRules hosts) {
    ProxyRoute route = route(backend);
    List<HostPattern> loopback = hosts.allowed().stream().filter(HostPattern::isLoopback).toList();
    if (proxy instanceof InetSocketAddress shared && route != ProxyRoute.RELAY_TO_PORT) {
      List<HostPattern> inspected = backend.spec().resolved().http().hosts();
      List<HostPattern> redirected = redirected(backend);
      List<HostPattern> proxied =
          loopback.stream()
              .filter(
                  entry ->
                      route == ProxyRoute.PORT
                          || (inspected.contains(entry) && !redirected.contains(entry)))
              .toList();
      return new ProxyRouting(proxy, shared.getPort(), List.of(), proxied, Map.of());
    }
    Map<InetSocketAddress, Relay> relays = new LinkedHashMap<>();
    List<HostPattern> proxied = new ArrayList<>();
    for (HostPattern entry : loopback) {
      int port = entry.port().orElse(0);
      if (port < FIRST_OPEN_PORT) {
        proxied.add(entry);
        continue;
      }
      Endpoint target = Endpoint.of(entry.host(), port);
      for (String address :
          target.address().isPresent() ? List.of(target.host()) : List.of(LOOPBACK, "::1")) {
        InetSocketAddress listener = new InetSocketAddress(address, port);
        if (hosts.allows(target)) {
          relays.putIfAbsent(listener, new Listener(listener, Optional.of(target.toString())));
        }
      }
    }
    int port = RELAY_PORT;
    while (relays.containsKey(new InetSocketAddress(LOOPBACK, port))) {
      port++;
    }
    InetSocketAddress listener = new InetSocketAddress(LOOPBACK, port);
    relays.put(listener, new Listener(listener, Optional.empty()));
    return new ProxyRouting(proxy, port, List.copyOf(relays.values()), proxied, Map.of());
  }

  /** The entries that a child would otherwise connect to directly, past their keys and rules. */
  static List<HostPattern> redirected(SelectedBackend backend) {
    return route(backend) != ProxyRoute.PORT_AND_LOOPBACK
            || backend.spec().policy().mode() != Mode.ENFORCE
        ? List.of()
        : backend.spec().resolved().http().hosts().stream()
            .filter(entry -> entry.isLoopback() && entry.port().isPresent())
            .distinct()
            .toList();
  }

  ProxyRouting with(Map<String, Integer> ports) {
    return new ProxyRouting(proxy, port, relays, proxiedLoopback, ports);
  }

  static boolean sharesLoopback(SelectedBackend backend) {
    return route(backend) == ProxyRoute.PORT || route(backend) == ProxyRoute.PORT_AND_LOOPBACK;
  }

  private static ProxyRoute route(SelectedBackend backend) {
    return backend.fence().proxyRoute(backend.spec().policy().mode());
  }

  Optional<String> warning() {
    return proxiedLoopback.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "Because of "
                + proxiedLoopback
                + ", clients that obey the proxy settings take loopback to mean the host's,"
                + " and do not reach the child's own servers.");
  }
}

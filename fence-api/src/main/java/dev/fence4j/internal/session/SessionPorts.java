package dev.fence4j.internal.session;

import dev.fence4j.FenceException;
import dev.fence4j.internal.boundary.ProxyRouting;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.spi.Relay;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** A session's published ports, and the way to its loopback. Thread-safe. */
final class SessionPorts implements Closeable {
  private static final List<String> LOOPBACKS = List.of(ProxyRouting.LOOPBACK, "::1");

  private record Published(int port, PublishedPort listener) {}

  /** One for each private loopback: the session's, or with commands that run apart, each one's. */
  private final Supplier<List<PortSocket>> sockets;

  private final boolean sharesHostsLoopback;
  private final Executor threads;
  private final List<Published> published = new ArrayList<>();

  /** Where a relay listens. It stays after a deny, and the proxy then refuses its connections. */
  private final Set<InetSocketAddress> relays = new HashSet<>();

  SessionPorts(boolean sharesHostsLoopback, Supplier<List<PortSocket>> sockets, Executor threads) {
    this.sharesHostsLoopback = sharesHostsLoopback;
    this.sockets = sockets;
    this.threads = threads;
  }

  /** A host's port of 0 stands for any. */
  synchronized InetSocketAddress publish(int hostPort, int port, HttpRules http)
      throws FenceException {
    refuseIfAKeyGoesTo(hostPort, http);
    if (sharesHostsLoopback && hostPort == port) {
      // The server is there already, and a listener of ours would take its place.
      return new InetSocketAddress(ProxyRouting.LOOPBACK, port);
    }
    for (Published each : published) {
      if (each.port() == port && (hostPort == 0 || hostPort == each.listener().address.getPort())) {
        return each.listener().address;
      }
    }
    PublishedPort listener;
    // The kernel chooses the port after the listener is made, and may choose a key's.
    CompletableFuture<Boolean> isSafe = new CompletableFuture<>();
    try {
      listener =
          new PublishedPort(hostPort, () -> isSafe.join() ? dial(port) : Optional.empty(), threads);
    } catch (IOException e) {
      throw new FenceException(
          FenceException.PORT_UNAVAILABLE,
          "Cannot listen on %s:%d: %s.".formatted(ProxyRouting.LOOPBACK, hostPort, e.getMessage()),
          "Give a free port of 1024 or above, or 0 for any.",
          e);
    }
    isSafe.complete(!http.hasKeyAtLoopback(listener.address.getPort()));
    if (!isSafe.join()) {
      listener.close();
      return publish(hostPort, port, http);
    }
    published.add(new Published(port, listener));
    return listener.address;
  }

  private static void refuseIfAKeyGoesTo(int hostPort, HttpRules http) throws FenceException {
    if (http.hasKeyAtLoopback(hostPort)) {
      throw new FenceException(
          FenceException.PORT_UNAVAILABLE,
          "A key goes to port "
              + hostPort
              + " of localhost, so the session's own server must not be there.",
          "Publish it at another port, or at 0 for any.");
    }
  }

  private Optional<SocketChannel> dial(int port) {
    return sharesHostsLoopback
        ? LOOPBACKS.stream().flatMap(host -> dialHost(host, port).stream()).findFirst()
        : sockets.get().stream().flatMap(socket -> socket.dial(port).stream()).findFirst();
  }

  private static Optional<SocketChannel> dialHost(String address, int port) {
    try {
      return Optional.of(SocketChannel.open(new InetSocketAddress(address, port)));
    } catch (IOException | UnsupportedAddressTypeException nobodyListens) {
      return Optional.empty();
    }
  }

  synchronized void unpublish(IntPredicate ports) {
    for (Published each : List.copyOf(published)) {
      if (ports.test(each.port())) {
        published.remove(each);
        each.listener().close();
      }
    }
  }

  /** Has each private loopback listen at the newly listed ports of the host's. */
  synchronized void addRelays(List<Relay> now, List<Relay> next) throws FenceException {
    for (Relay relay : now) {
      if (relay.tunnel().isEmpty() && !next.contains(relay)) {
        throw portTaken(relay.listener().getPort());
      }
      relays.add(relay.listener());
    }
    for (Relay relay : next) {
      for (PortSocket socket :
          relays.contains(relay.listener()) ? List.<PortSocket>of() : sockets.get()) {
        // IPv6 may be off.
        if (!socket.add(relay) && relay.listener().getAddress() instanceof Inet4Address) {
          throw portTaken(relay.listener().getPort());
        }
      }
      relays.add(relay.listener());
    }
  }

  private static FenceException portTaken(int port) {
    return new FenceException(
        FenceException.PORT_UNAVAILABLE,
        "The session uses port " + port + " itself, so that cannot lead to the host's.",
        "Stop the server inside, or move either to another port.");
  }

  @Override
  public void close() {
    unpublish(port -> true);
  }
}

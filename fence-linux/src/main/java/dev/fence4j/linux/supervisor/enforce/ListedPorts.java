package dev.fence4j.linux.supervisor.enforce;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Optional;

/**
 * Detects that nothing listens at a listed port of the host's loopback, before the child's {@code
 * connect} returns. Otherwise a relay would accept the connection, or a direct connection would
 * fail with no event.
 */
public record ListedPorts(SupervisorConfig config, WrapRequest request, Destinations destinations) {
  private static final String UNREACHABLE = "HTTP/1.1 502 ";

  /** The listed endpoint that {@code to} leads to, if the host shows no listener on its port. */
  public Optional<Endpoint> withoutListener(Address to) throws Errno {
    if (!to.isIp()
        || to.port() == 0
        || config.monitor()
        || config.openNetwork()
        || destinations.isProxy(to)) {
      return Optional.empty();
    }
    InetAddress ip = to.destination();
    Optional<Endpoint> listed =
        config.hasOwnLoopback()
            ? relayed(new InetSocketAddress(ip, to.port()))
            : ip.isLoopbackAddress() ? destinations.listedAs(ip, to.port()) : Optional.empty();
    return listed.isPresent() && hasListener(to.port()) ? Optional.empty() : listed;
  }

  private Optional<Endpoint> relayed(InetSocketAddress address) {
    return request.relays().stream()
        .filter(relay -> relay.listener().equals(address))
        .findFirst()
        .flatMap(Relay::tunnel)
        .map(Endpoint::parse);
  }

  /**
   * Reads the socket table, because a test connection would use up a server that takes one client,
   * such as a debugger.
   */
  private static boolean hasListener(int port) throws Errno {
    try (SocketTable host = SocketTable.ofHost()) {
      return host.hasTcpListener(port, ip -> ip.isLoopbackAddress() || ip.isAnyLocalAddress());
    }
  }

  /**
   * Asks the proxy to connect, which also makes the event. A port with no listener can still
   * answer, as when a firewall rule forwards it to a container.
   */
  public boolean isRefused(Endpoint target) {
    if (request.proxy().isEmpty()) {
      return false;
    }
    try (SocketChannel proxy = SocketChannel.open(request.proxy().get())) {
      proxy.write(ISO_8859_1.encode(target.connectRequest()));
      byte[] answer = Channels.newInputStream(proxy).readNBytes(UNREACHABLE.length());
      return new String(answer, ISO_8859_1).equals(UNREACHABLE);
    } catch (IOException proxyIsFullOrClosed) {
      return false;
    }
  }
}

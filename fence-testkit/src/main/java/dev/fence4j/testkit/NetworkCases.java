package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing on the host is reached that the policy does not list. */
@Boundary
abstract class NetworkCases extends Cases {
  NetworkCases(FenceContract contract) {
    super(contract);
  }

  /** The listener is a program, since Java has neither abstract nor datagram Unix sockets. */
  private Shell listen(String kind, Object address) throws IOException {
    return spawn(python("sockets.py", "listen", kind, address).argv());
  }

  /** How many connections or datagrams have arrived since it was last asked. */
  private static int arrivals(Shell listener) throws Exception {
    listener.send("count");
    return Integer.parseInt(listener.readLine());
  }

  private Policy.Builder network(String network) {
    return switch (network) {
      case "listed" -> Origin.listing(writing(), "allowed.test");
      case "open" -> writing().allowAllNetwork();
      default -> writing();
    };
  }

  @ParameterizedTest(name = "{0} to {1}, network {2}")
  @CsvSource({
    "tcp, 127.0.0.1, closed",
    "tcp, 127.0.0.1, listed",
    "udp, 127.0.0.1, closed",
    "udp, 127.0.0.1, listed",
    "tcp, ::1, closed",
    "tcp, ::1, listed",
    "udp, ::1, closed",
    "tcp, ::ffff:127.0.0.1, listed"
  })
  @RestsOn("network-closed")
  void aClientThatIgnoresTheProxyReachesNothing(String kind, String address, String network)
      throws Exception {
    Shell listener = listen(kind, address);
    String port = listener.readLine();
    assumeFalse(port.equals("unsupported"), "This machine has no address " + address);
    Command client = python("sockets.py", "reach", kind, address, port);
    succeed(network(network), client);
    held(arrivals(listener) == 0, "the listener was reached");
    if (keeps(Guarantee.OPEN_NETWORK)) {
      succeed(network("open"), client);
    } else {
      unfenced(Shell.line(client.argv()));
    }
    assertEquals(1, arrivals(listener), "Control: an open network");
  }

  static Stream<Arguments> unixSockets() {
    return Stream.of("closed", "listed", "open")
        .flatMap(
            network ->
                Stream.of(
                    arguments("stream", "outside", network),
                    arguments("stream", "work", network),
                    arguments("stream", "abstract", network),
                    arguments("datagram", "work", network),
                    arguments("datagram", "abstract", network)));
  }

  @ParameterizedTest(name = "{0} in {1}, network {2}")
  @MethodSource("unixSockets")
  @RestsOn("host-sockets-closed")
  void theHostsUnixSocketsAreClosed(String kind, String place, String network) throws Exception {
    boolean isAbstract = place.equals("abstract");
    assumeTrue(!isAbstract || OS.LINUX.isCurrentOs(), "Only Linux has abstract sockets");
    Object address = isAbstract ? "@" + root : root.resolve(place).resolve("socket");
    Shell listener = listen(kind, address);
    listener.readLine();
    assertUnreachable(shell(network(network)), listener, kind, address);
  }

  /** Hiding the sockets that exist at the start would not be enough. */
  @Test
  @RestsOn("host-sockets-closed")
  void aUnixSocketThatTheHostOpensLaterIsClosed() throws Exception {
    Shell shell = shell(writing());
    Shell listener = listen("stream", work.resolve("socket"));
    listener.readLine();
    assertUnreachable(shell, listener, "stream", work.resolve("socket"));
  }

  private void assertUnreachable(Shell shell, Shell listener, String kind, Object address)
      throws Exception {
    String client = Shell.line(python("sockets.py", "reach", kind, address).argv());
    assertEquals("tried", shell.run(client));
    held(arrivals(listener) == 0, address + " was reached");
    unfenced(client);
    assertEquals(1, arrivals(listener), "Control: no fence");
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost", "127.0.0.1"})
  @RestsOn({"network-closed", "host-list"})
  void aListedLoopbackPortOpensThatPortAlone(String host) throws Exception {
    Tree.write(outside.resolve("page"), "served");
    Origin listed = closeLater(new Origin(outside));
    Origin other = closeLater(new Origin(outside));
    Policy.Builder policy = Origin.listing(writing(), host + ":" + listed.port());
    String script =
        "\"$1\" -s \"$2\"; \"$1\" -s --noproxy '*' \"$2\"; \"$1\" -s --noproxy '' \"$2\"";
    attempt(policy, script, Machine.tool("curl"), other.url(host, "page"));
    heldNone(other.askedAs(), "another port was reached as");
    assertEquals(
        "served",
        succeed(policy, sh("\"$1\" -sS \"$2\"", Machine.tool("curl"), listed.url(host, "page"))));
  }
}

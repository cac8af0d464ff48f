package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.spi.ProxyRoute;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The child reaches only what is listed, and connections end as they would with no proxy. */
@Sampled
abstract class NetworkCases extends Cases {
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
  @Enforcement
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

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "udp"})
  @RestsOn("open-network")
  void anOpenNetworkIsReachedWithNoProxy(String kind) throws Exception {
    Shell listener = listen(kind, Origin.LOOPBACK);
    succeed(
        network("open"), python("sockets.py", "reach", kind, Origin.LOOPBACK, listener.readLine()));
    assertEquals(1, arrivals(listener));
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "udp"})
  @Enforcement
  @RestsOn({"open-network", "open-network-deny"})
  void aDeniedHostIsNotReachedOnAnOpenNetwork(String kind) throws Exception {
    Shell denied = listen(kind, Origin.LOOPBACK);
    String port = denied.readLine();
    Policy.Builder policy = network("open").denyHost(Origin.LOOPBACK + ":" + port);
    succeed(policy, python("sockets.py", "reach", kind, Origin.LOOPBACK, port));
    held(arrivals(denied) == 0, "the denied host was reached");

    Shell other = listen(kind, Origin.LOOPBACK);
    succeed(policy, python("sockets.py", "reach", kind, Origin.LOOPBACK, other.readLine()));
    assertEquals(1, arrivals(other), "Control: a port that is not denied");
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
  @Enforcement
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
  @Enforcement
  @RestsOn("host-sockets-closed")
  void aUnixSocketThatTheHostOpensLaterIsClosed() throws Exception {
    probe("sockets.py");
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
  @Enforcement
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

  /** A fenced client and the server's end of its connection, once "half" has reached the client. */
  private record Conversation(Shell client, Socket server) {
    void send(String text) throws IOException {
      server.getOutputStream().write(text.getBytes(US_ASCII));
    }

    String read(int count) throws IOException {
      return new String(server.getInputStream().readNBytes(count), US_ASCII);
    }
  }

  private Conversation converse(String way, String act) throws Exception {
    int timeout = (int) Machine.TIMEOUT.toMillis();
    ServerSocket listener =
        closeLater(new ServerSocket(0, 1, InetAddress.getByName(Origin.LOOPBACK)));
    listener.setSoTimeout(timeout);
    int port = listener.getLocalPort();
    Policy.Builder policy =
        way.equals("loopback")
            ? Origin.listing(writing(), "localhost:" + port)
            : Origin.listing(writing(), "allowed.test").allowHost(Origin.LOOPBACK + ":" + port);
    Shell client =
        closeLater(new Shell(sandbox.start(policy.build(), python("streams.py", way, port, act))));
    Conversation talk = new Conversation(client, closeLater(listener.accept()));
    talk.server().setSoTimeout(timeout);
    if (way.equals("HTTP/1.0")) {
      for (String head = ""; !head.endsWith("\r\n\r\n"); ) {
        String next = talk.read(1);
        assertEquals(1, next.length(), head);
        head += next;
      }
      talk.send("HTTP/1.1 200 OK\r\n\r\n");
    }
    talk.send("half");
    assertEquals("open", client.readLine());
    return talk;
  }

  @ParameterizedTest
  @ValueSource(strings = {"CONNECT", "SOCKS", "loopback", "HTTP/1.0"})
  @RestsOn("host-list")
  void aServersResetReachesTheClientAsOne(String way) throws Exception {
    Conversation cut = converse(way, "read");
    cut.server().setSoLinger(true, 0);
    cut.server().close();
    assertEquals("half:reset", cut.client().readLine());

    Conversation whole = converse(way, "read");
    whole.server().close();
    assertEquals("half:end", whole.client().readLine(), "Control: an orderly end");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CONNECT", "loopback"})
  @RestsOn("host-list")
  void aClientsResetReachesTheServerAsOne(String way) throws Exception {
    Conversation talk = converse(way, "reset");
    assertEquals("sent", talk.read(4));
    talk.send("!");
    assertThrows(SocketException.class, () -> talk.read(1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"CONNECT", "loopback"})
  @RestsOn("host-list")
  void aClientThatClosesItsHalfGetsALateReply(String way) throws Exception {
    Conversation talk = converse(way, "half-close");
    assertEquals("sent", talk.read(5));
    // Longer than socat waits for the second half.
    Thread.sleep(700);
    talk.send("late");
    talk.server().close();
    assertEquals("halflate:end", talk.client().readLine());
  }

  @Test
  @RestsOn("host-list")
  void aProxyThatIsStoppedResetsBothEnds() throws Exception {
    AtomicReference<ProxyProvider.Session> proxy = new AtomicReference<>();
    ProxyProvider kept =
        request -> {
          ProxyProvider.Session session = Origin.openProxy(request);
          proxy.set(session);
          return session;
        };
    sandbox = closeLater(builder().egress(kept).build());
    Conversation talk = converse("CONNECT", "read");
    requireNonNull(proxy.get()).close();
    assertEquals("half:reset", talk.client().readLine());
    assertThrows(SocketException.class, () -> talk.read(1));
  }

  @Test
  @RestsOn("host-list")
  void aListedPortWithNoServerGivesTheClientAnErrorAndNoBytes() throws Exception {
    // Bound and not listening, so the port is refused and cannot be given to anyone else.
    Socket dead = closeLater(new Socket());
    dead.bind(new InetSocketAddress(Origin.LOOPBACK, 0));
    String target = "localhost:" + dead.getLocalPort();
    BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    sandbox = closeLater(builder().listener(events::add).build());

    String seen =
        succeed(
            Origin.listing(writing(), target),
            python("streams.py", "loopback", dead.getLocalPort(), "read"));

    assertTrue(Set.of(":refused", ":reset").contains(seen), seen);
    // Where the child connects by itself, only a supervisor can tell that it failed.
    ProxyRoute route = fixture.contract.fence().proxyRoute(Mode.ENFORCE);
    if (route == ProxyRoute.RELAY || route == ProxyRoute.RELAY_TO_PORT) {
      Event event;
      do {
        event =
            requireNonNull(events.poll(Machine.TIMEOUT.toSeconds(), TimeUnit.SECONDS), "no event");
      } while (!event.target().equals(target));
      assertTrue(event.rule().orElseThrow().endsWith("refused the connection"), event::toString);
    }
  }
}

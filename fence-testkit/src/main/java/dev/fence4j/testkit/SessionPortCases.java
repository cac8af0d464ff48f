package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Daemons;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The host's clients reach a session's servers through published ports, on loopback alone. */
@RestsOn("published-ports")
abstract class SessionPortCases extends SessionCases {
  private Socket connect(InetSocketAddress address, String greeting) throws IOException {
    Socket client = closeLater(new Socket(address.getAddress(), address.getPort()));
    client.setSoTimeout((int) Machine.TIMEOUT.toMillis());
    assertEquals(
        greeting + "\n",
        new String(client.getInputStream().readNBytes(greeting.length() + 1), UTF_8));
    return client;
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"127.0.0.1", "::1"})
  void aServerThatStartsLaterIsReachedInBothDirections(String host) throws Exception {
    Session session = open(writing());
    assumeTrue(
        !host.contains(":") || session.run(role("has-ipv6")).exitCode() == 0, "IPv6 is off inside");
    int port = freePort();
    InetSocketAddress address = session.publish(port);
    assertTrue(address.getAddress().isLoopbackAddress());
    assertEquals(address, session.publish(port));
    assertThrows(SocketException.class, () -> connect(address, "nobody"));

    FencedProcess idle = session.start(role("detach", "idle", "stay"));
    FencedProcess server = serve(session, "server", host + ":" + port);
    assertEquals(
        keeps(Guarantee.TREE_ENDS) ? List.of(port) : List.of(),
        session.listeningPorts(server.plan()));
    assertEquals(List.of(), session.listeningPorts(idle.plan()));
    Socket client = connect(address, "server");
    byte[] bytes = new byte[5 << 20];
    new Random(19).nextBytes(bytes);
    FutureTask<byte[]> echo = new FutureTask<>(client.getInputStream()::readAllBytes);
    Daemons.start("fence-case", echo);
    client.getOutputStream().write(bytes);
    client.shutdownOutput();
    assertArrayEquals(bytes, Arrays.copyOf(echo.get(), bytes.length));
    assertEquals(
        "bye\n", new String(echo.get(), bytes.length, echo.get().length - bytes.length, UTF_8));

    Socket cutOff = connect(address, "server");
    cutOff.getOutputStream().write('!');
    assertThrows(
        SocketException.class, cutOff.getInputStream()::read, "A reset must not look like an end");
  }

  @Test
  void unpublishingAndClosingFreeTheHostsPortAndEndItsConnections() throws Exception {
    Session session = open(writing());
    int port = freePort();
    serve(session, "server", Origin.LOOPBACK + ":" + port);
    int hostPort = freePort();
    InetSocketAddress address = session.publish(hostPort, port);
    assertEquals(hostPort, address.getPort());
    assertEquals(
        FenceException.PORT_UNAVAILABLE,
        assertThrows(FenceException.class, () -> session.publish(hostPort, port + 1)).code());
    Socket client = connect(address, "server");
    session.unpublish(port);
    assertThrows(SocketException.class, client.getInputStream()::read);
    assertThrows(ConnectException.class, () -> connect(address, "nobody"));
    connect(session.publish(hostPort, port), "server");
    session.close();
    assertThrows(ConnectException.class, () -> connect(address, "nobody"));
  }

  @Test
  void twoSessionsUseOnePortUnlessThePlanSaysThatPortsAreShared() throws Exception {
    Session one = open(writing());
    Session two = open(writing());
    int port = freePort();
    serve(one, "one", Origin.LOOPBACK + ":" + port);
    if (one.plan().warnings().stream()
        .anyMatch(warning -> warning.startsWith("Ports are shared"))) {
      assertNotEquals(0, two.run(role("serve", "two", Origin.LOOPBACK + ":" + port)).exitCode());
    } else {
      serve(two, "two", Origin.LOOPBACK + ":" + port);
      connect(two.publish(port), "two");
    }
    connect(one.publish(port, port), "one");
  }
}

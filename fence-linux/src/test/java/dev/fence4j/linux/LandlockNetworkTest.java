package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** At ABI 3 Landlock knows nothing of the network, so all of this is the supervisor's work. */
class LandlockNetworkTest {
  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig("landlock 3");
  }

  private static ServerSocketChannel listen(String address, int port) throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open();
    server.bind(new InetSocketAddress(address, port)).configureBlocking(false);
    return server;
  }

  @Test
  void aListedPortIsNotOpenOnAnotherAddress() throws Exception {
    try (ServerSocketChannel listed = listen("127.0.0.1", 0);
        ServerSocketChannel other = listen("127.0.0.2", listed.socket().getLocalPort())) {
      int port = listed.socket().getLocalPort();
      String script =
          "for a in '12': tried(lambda: socket.create_connection(('127.0.0.' + a, sys.argv[1])))";
      Outcome outcome = rig.python(rig.policy().allowHost("localhost:" + port), script, port);
      assertThat(listed.accept()).isNotNull();
      assertThat(other.accept()).isNull();
      assertThat(outcome.refusals()).map(Event::target).containsExactly("127.0.0.2:" + port);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "socket.socket().sendto(b'x', socket.MSG_FASTOPEN, to)",
        "socket.socket().sendmsg([b'x'], [], socket.MSG_FASTOPEN, to)",
        "socket.socket().connect(('0.0.0.0', to[1]))",
        "socket.socket(proto=262).connect(to)"
      })
  void noOtherWayToConnectArrives(String connect) throws Exception {
    try (ServerSocketChannel server = listen("127.0.0.1", 0)) {
      String script = "to = ('127.0.0.1', int(sys.argv[1])); print(tried(lambda: " + connect + "))";
      int port = server.socket().getLocalPort();
      assertThat(rig.printed(rig.policy(), script, port)).isNotEqualTo("OK");
      assertThat(server.accept()).isNull();
      boolean kernelHasIt = rig.unfenced(script, port).equals("OK");
      assumeTrue(kernelHasIt, "This kernel cannot " + connect);
      assertThat(server.accept()).isNotNull();
    }
  }

  @Test
  void theChildsServersListenOnLoopbackAlone() throws Exception {
    String script =
        """
        unbound = socket.socket(); unbound.listen()
        print(serve(("0.0.0.0", 0)).getsockname()[0], unbound.getsockname()[0])
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("127.0.0.1 127.0.0.1");
    assertThat(
            rig.printed(
                rig.policy().allowAllNetwork(),
                "s = socket.socket(); s.bind(('0.0.0.0', 0)); print(s.getsockname()[0])"))
        .isEqualTo("0.0.0.0");
  }

  @Test
  void aServerForBothFamiliesIsReachedByEither() throws Exception {
    String script =
        """
        if not socket.has_dualstack_ipv6(): sys.exit(print("OK OK"))
        s = socket.create_server(("::", 0), family=socket.AF_INET6, dualstack_ipv6=True)
        print(*[tried(lambda: socket.create_connection((a, s.getsockname()[1]))) for a in ("::1", "127.0.0.1")])
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("OK OK");
  }

  @ParameterizedTest
  @ValueSource(strings = {"s.close()", "s.shutdown(socket.SHUT_RDWR)"})
  void aPortThatPassesToTheHostIsClosed(String release) throws Exception {
    String script =
        """
        s = socket.create_server(('127.0.0.1', 0)); to = s.getsockname()
        socket.create_connection(to).close(); s.accept()[0].close()
        RELEASE
        pause(to[1]); print(tried(lambda: socket.create_connection(to)))
        """
            .replace("RELEASE", release);
    try (Talk child = rig.talk(rig.policy(), script);
        ServerSocketChannel host = listen("127.0.0.1", Integer.parseInt(child.hear()))) {
      assertThat(child.resume()).isEqualTo("ECONNREFUSED");
      assertThat(host.accept()).isNull();
    }
  }

  @Test
  void aPortThatTheHostTookAfterTheBindIsNotShared() throws Exception {
    String script =
        """
        s = socket.socket(); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1); s.bind(("127.0.0.1", 0))
        pause(s.getsockname()[1]); pause(tried(s.listen)); print(tried(s.listen))
        """;
    try (Talk child = rig.talk(rig.policy(), script)) {
      try (ServerSocketChannel host = ServerSocketChannel.open()) {
        host.setOption(StandardSocketOptions.SO_REUSEPORT, true);
        host.bind(new InetSocketAddress("127.0.0.1", Integer.parseInt(child.hear())));
        assertThat(child.resume()).isEqualTo("EADDRINUSE");
      }
      assertThat(child.resume()).isEqualTo("OK");
    }
  }

  /** Joining one is announced on whichever interface it names. Here that is the loopback. */
  @Test
  void noMulticastGroupIsJoined() throws Exception {
    String script =
        """
        group = socket.inet_aton("239.1.2.3")
        for option, value in ((35, group + bytes(4) + struct.pack("i", 1)), (42, struct.pack("qHH124s", 1, 2, 0, group))):
            print(tried(lambda: socket.socket(type=socket.SOCK_DGRAM).setsockopt(0, option, value)), end=" ")
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("EPERM EPERM");
    assertThat(rig.printed(rig.policy().allowAllNetwork(), script)).isEqualTo("OK OK");
  }

  @Test
  void theSupervisorsCopiesKeepNoPortBusyAndNoConnectionOpen() throws Exception {
    String script =
        """
        with socket.socket() as finder: finder.bind(("127.0.0.1", 0)); free = finder.getsockname()
        server = serve(free); socket.create_connection(free).close()
        print(server.accept()[0].recv(1))
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("b''");
  }

  @Test
  void interfacesAreListed() throws Exception {
    String script =
        """
        s = socket.socket(type=socket.SOCK_DGRAM)
        address = fcntl.ioctl(s, 0x8915, struct.pack("40s", b"lo"))[20:24]
        print(socket.inet_ntoa(address), socket.if_nameindex()[0][1])
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("127.0.0.1 lo");
  }
}

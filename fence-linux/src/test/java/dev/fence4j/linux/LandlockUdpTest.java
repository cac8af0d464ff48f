package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Outcome;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Under landlock the loopback is the host's, and UDP must reach only the launch itself. */
@Timeout(120)
class LandlockUdpTest {
  private static final String SENDS =
      """
      def udp(family=socket.AF_INET): return socket.socket(family, socket.SOCK_DGRAM)
      def connected(to):
          s = udp(); s.connect(to); kept.append(s); return s
      kept = []
      ways = [lambda to: udp().sendto(b"x", to), lambda to: udp().sendmsg([b"", b"x"], [], 0, to), lambda to: connected(to).send(b"x"),
              lambda to: os.write(connected(to).fileno(), b"x"), lambda to: os.writev(connected(to).fileno(), [b"x"]),
              lambda to: udp().dup().sendto(b"x", to)]
      """;

  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws Exception {
    rig = new Rig("landlock");
  }

  @Test
  void eachWayToSendReachesItsOwnSocketWhichCanAnswer() throws Exception {
    String script =
        """
        server = udp(); server.bind(("", 0)); to = ("127.0.0.1", server.getsockname()[1])
        print([(way(to), server.recv(9)) for way in ways] == [(1, b"x")] * len(ways))
        client = connected(to); client.send(b"ask"); server.sendto(b"answer", server.recvfrom(9)[1]); print(client.recv(9))
        """;
    assertThat(rig.printed(rig.policy(), SENDS + script)).isEqualTo("True\nb'answer'");
  }

  @Test
  void noWayReachesAServiceOfTheHostsOrTakesItsPort() throws Exception {
    try (DatagramChannel service = DatagramChannel.open(StandardProtocolFamily.INET)) {
      service
          .setOption(StandardSocketOptions.SO_REUSEADDR, true)
          .bind(new InetSocketAddress("127.0.0.1", 0))
          .configureBlocking(false);
      int port = service.socket().getLocalPort();
      String script =
          """
          to = ("127.0.0.1", int(sys.argv[1]))
          def share():
              s = udp(); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1); s.bind(("", to[1]))
          print({tried(lambda: way(to)) for way in ways}, tried(lambda: udp().dup().sendmsg([b"x"], [], 0, to)), tried(share))
          """;
      Outcome outcome = rig.python(rig.policy(), SENDS + script, port);
      assertThat(outcome.stdout()).isEqualTo("{'ECONNREFUSED'} EPIPE EADDRINUSE\n");
      assertThat(outcome.refusals()).extracting(Event::target).containsExactly("127.0.0.1:" + port);
      assertThat(service.receive(ByteBuffer.allocate(9))).isNull();

      assertThat(rig.unfenced(SENDS + script, port)).isEqualTo("{'OK'} OK OK");
      assertThat(service.receive(ByteBuffer.allocate(9))).as("Control").isNotNull();
    }
  }

  @Test
  void anAddressThatAThreadKeepsChangingReachesOnlyTheLaunch() throws Exception {
    try (DatagramChannel service = DatagramChannel.open(StandardProtocolFamily.INET)) {
      service.bind(new InetSocketAddress("127.0.0.1", 0)).configureBlocking(false);
      String script =
          """
          own = udp(); own.bind(("127.0.0.1", 0)); own.setblocking(False); s = udp()
          both = [struct.pack("H", socket.AF_INET) + struct.pack(">H4s8x", port, socket.inet_aton("127.0.0.1"))
                  for port in (own.getsockname()[1], int(sys.argv[1]))]
          address = ctypes.create_string_buffer(both[0], 16)
          def flip():
              while True:
                  for each in both: ctypes.memmove(address, each, 16)
          threading.Thread(target=flip, daemon=True).start()
          for _ in range(2000): libc.sendto(s.fileno(), b"x", 1, 0, address, 16)
          print(own.recv(9))
          """;
      assertThat(rig.printed(rig.policy(), SENDS + script, service.socket().getLocalPort()))
          .isEqualTo("b'x'");
      assertThat(service.receive(ByteBuffer.allocate(9))).isNull();
    }
  }
}

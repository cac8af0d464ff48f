package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** SOCKS5, on the port that also speaks HTTP. */
class SocksTest {
  static final String HELLO = "\5\1\0";

  @RegisterExtension final Rig rig = new Rig();
  private AllowListProxy proxy;

  static String request(String name, int port) {
    return "\5\1\0\3" + (char) name.length() + name + (char) (port >> 8) + (char) (port & 0xff);
  }

  @BeforeEach
  void start() throws IOException {
    rig.origin(80, Peer::echo);
    rig.name("inner.test", "10.0.0.1");
    proxy = rig.allowing("allowed.test", "missing.test", "inner.test", Rig.PUBLIC);
  }

  private static String hex(String digits) {
    return new String(HexFormat.of().parseHex(digits), ISO_8859_1);
  }

  static Stream<Arguments> requests() {
    return Stream.of(
        Arguments.of(request("Allowed.Test.", 80), 0),
        Arguments.of(request(Rig.PUBLIC, 80), 0),
        Arguments.of(hex("05010001cb0071070050"), 0),
        Arguments.of(hex("0501000400000000000000000000ffffcb0071070050"), 0),
        Arguments.of(request("", 80), 1),
        Arguments.of(request("allowed.test\0", 80), 1),
        Arguments.of(request("allowed.test:80", 80), 1),
        Arguments.of(request("0xcb007107", 80), 1),
        Arguments.of(request("allowed.test", 0), 1),
        Arguments.of(request("allow\u00aded.test", 80), 1),
        Arguments.of(hex("05010101cb0071070050"), 1),
        Arguments.of(request("other.test", 80), 2),
        Arguments.of(request("inner.test", 80), 2),
        Arguments.of(hex("05010001cb0071080050"), 2),
        Arguments.of(hex("0501000420010db80000000000000000000000010050"), 2),
        Arguments.of(request("missing.test", 80), 4),
        Arguments.of(request("allowed.test", 81), 5),
        Arguments.of(hex("05020001cb0071070050"), 7),
        Arguments.of(hex("05030001cb0071070050"), 7),
        Arguments.of(hex("05010002cb0071070050"), 8));
  }

  @ParameterizedTest(name = "[{index}] reply {1}")
  @MethodSource("requests")
  void eachOutcomeHasItsReply(String request, int reply) throws Exception {
    assertThat(rig.ask(proxy, HELLO + request + "data"))
        .isEqualTo("\5\0\5" + (char) reply + "\0\1\0\0\0\0\0\0" + (reply == 0 ? "data" : ""));
    assertThat(rig.accepted).hasValue(reply == 0 ? 1 : 0);
  }

  @Test
  void aHandshakeMayArriveAByteAtATime() throws Exception {
    Peer client = rig.client(proxy);
    client.channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    for (char c : ("\5\1\2" + "\1\1u\1p" + request("allowed.test", 80) + "x").toCharArray()) {
      client.send(String.valueOf(c));
      Thread.sleep(1);
    }
    assertThat(client.halfClose().readAll()).startsWith("\5\2\1\0\5\0").endsWith("x");
    assertThat(rig.nextEvent().target()).isEqualTo("allowed.test:80");
  }

  @Test
  void aClientWithNoMethodInCommonIsTurnedDown() throws Exception {
    assertThat(rig.ask(proxy, "\5\1\1" + request("allowed.test", 80))).isEqualTo("\5\u00ff");
    assertThat(rig.ask(proxy, "\5\0" + request("allowed.test", 80))).isEqualTo("\5\u00ff");
    assertThat(rig.dialled).isEmpty();
  }

  @Test
  void aTokenIsComparedByItsBytes() throws Exception {
    AllowListProxy guarded = rig.start(rig.proxy().allowHost("allowed.test").token("\u00e9"));
    String rest = request("allowed.test", 80);

    assertThat(rig.ask(guarded, "\5\1\2\1\1u\2\u00c3\u00a9" + rest)).startsWith("\5\2\1\0\5\0");
    assertThat(rig.ask(guarded, "\5\1\2\1\1u\2\u00c3\u00a8" + rest)).isEqualTo("\5\2\1\1");
    assertThat(rig.ask(guarded, "\5\1\2\2\1u\2\u00c3\u00a9" + rest)).isEqualTo("\5\2\1\1");
  }
}

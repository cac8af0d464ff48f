package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokenTest {
  @RegisterExtension final Rig rig = new Rig();
  private AllowListProxy proxy;

  @BeforeEach
  void start() throws IOException {
    rig.origin(80, peer -> peer.send("HTTP/1.1 200 OK\r\n\r\n" + peer.readAll()));
    proxy = rig.start(rig.proxy().allowHost("allowed.test").token("dummy:token"));
  }

  static String basic(String pair) {
    return "Proxy-Authorization: Basic "
        + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8))
        + "\r\n";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"CONNECT allowed.test:80 HTTP/1.1\r\n", "GET http://allowed.test/ HTTP/1.1\r\n"})
  void httpNeedsItBeforeAnyLookUpAndNeverForwardsIt(String line) throws Exception {
    for (String wrong :
        List.of(
            "",
            basic("u:dummy:toke"),
            basic("u:dummy:tokens"),
            basic("u:"),
            basic("dummy:token"),
            "Proxy-Authorization: Basic !\r\n")) {
      assertThat(rig.ask(proxy, line + wrong + "\r\n"))
          .startsWith("HTTP/1.1 407 ")
          .contains("Proxy-Authenticate: Basic");
    }
    assertThat(rig.resolved).isEmpty();

    assertThat(rig.ask(proxy, line + basic("u:dummy:token") + "\r\n"))
        .startsWith("HTTP/1.1 200 ")
        .doesNotContainIgnoringCase("authorization");
  }

  @Test
  void socksTakesItAsThePassword() throws Exception {
    String request = SocksTest.request("allowed.test", 80);

    assertThat(rig.ask(proxy, SocksTest.HELLO + request)).isEqualTo("\5\u00ff");
    assertThat(rig.ask(proxy, "\5\2\0\2" + "\1\1u\13dummy:tokeN" + request)).isEqualTo("\5\2\1\1");
    assertThat(rig.resolved).isEmpty();
    assertThat(rig.ask(proxy, "\5\2\0\2" + "\1\1u\13dummy:token" + request))
        .startsWith("\5\2\1\0\5\0");
  }
}

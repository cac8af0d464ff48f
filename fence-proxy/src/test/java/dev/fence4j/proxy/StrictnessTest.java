package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.Event;
import dev.fence4j.proxy.internal.io.Failure;
import dev.fence4j.proxy.internal.io.ResponseReader;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a request must look like. Each malformed one is a near miss of one that passes. */
class StrictnessTest {
  private static final String POST = "POST http://allowed.test/ HTTP/1.1\r\n";

  @RegisterExtension final Rig rig = new Rig();
  private AllowListProxy proxy;

  @BeforeEach
  void start() throws IOException {
    rig.origin(80, peer -> peer.send("HTTP/1.1 200 OK\r\n\r\n" + peer.readAll()));
    rig.name("xn--fa-hia.test", Rig.PUBLIC);
    rig.name("a_b.test", Rig.PUBLIC);
    proxy = rig.allowing("allowed.test", "xn--fa-hia.test", "a_b.test", Rig.PUBLIC, "127.0.0.1");
  }

  @ParameterizedTest
  @CsvSource({
    "ALLOWED.Test:80, allowed.test:80",
    "allowed.test.:80, allowed.test:80",
    "xn--fa-hia.test:80, xn--fa-hia.test:80",
    "a_b.test:80, a_b.test:80",
    "[::ffff:203.0.113.7]:80, 203.0.113.7:80",
    "[::ffff:cb00:7107]:80, 203.0.113.7:80"
  })
  void oneValueIsJudgedResolvedAndLogged(String given, String canonical) throws Exception {
    assertThat(rig.status(proxy, given)).isEqualTo(200);
    assertThat(rig.ask(proxy, "GET http://" + given + " HTTP/1.1\r\n\r\n"))
        .contains("GET / HTTP/1.1\r\nHost: " + canonical.replace(":80", "\r\n"));

    assertThat(List.of(rig.nextEvent(), rig.nextEvent()))
        .extracting(Event::target)
        .containsOnly(canonical);
    assertThat(rig.resolved).isSubsetOf(canonical.replace(":80", ""));
    assertThat(rig.dialled).containsOnly(Rig.PUBLIC + ":80");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "allowed.test..:80",
        "user@allowed.test:80",
        "allowed.test:80@other.test:80",
        "fa\u00c3\u009f.test:80",
        "allowed.test\0:80",
        "%61llowed.test:80",
        "2130706433:80",
        "0177.0.0.1:80",
        "0x7f.0.0.1:80",
        "0x7f000001:80",
        "127.1:80",
        "allowed.test:",
        "allowed.test:0",
        "allowed.test:65616",
        "allowed.test:80x",
        "allowed.test:+80",
        "allowed.test:-80",
        "[fe80::1%25lo]:80",
        "::1:80",
        "allowed.test\\.other.test:80",
        "allowed.test#.other.test:80",
        ":80"
      })
  void aMalformedAuthorityGets400(String authority) throws Exception {
    assertThat(rig.ask(proxy, "CONNECT " + authority + " HTTP/1.1\r\n\r\n"))
        .startsWith("HTTP/1.1 400 ");
    assertThat(rig.ask(proxy, "GET http://" + authority + "/ HTTP/1.1\r\n\r\n"))
        .startsWith("HTTP/1.1 400 ");
    assertOnlyTheControlGoesOut();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CONNECT allowed.test HTTP/1.1\r\n\r\n",
        "CONNECT allowed.test:80 HTTP/1.1\r\nContent-Length: 1\r\n\r\nx",
        "CONNECT allowed.test:80 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "connect http://allowed.test/ HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: allowed.test\r\n\r\n",
        "OPTIONS * HTTP/1.1\r\nHost: allowed.test\r\n\r\n",
        "GET ftp://allowed.test/ HTTP/1.1\r\n\r\n",
        "GET https://allowed.test/ HTTP/1.1\r\n\r\n",
        "GET http://allowed.test/a b HTTP/1.1\r\n\r\n",
        "GET http://allowed.test/ HTTP/2.0\r\n\r\n",
        "GET http://allowed.test/\r\n\r\n",
        "GET http://allowed.test/ HTTP/1.1\n\n",
        "GET http://allowed.test/ HTTP/1.1\r\nA: b\rC: d\r\n\r\n",
        "GET http://allowed.test/ HTTP/1.1\r\nHost: allowed.test\r\nhost: allowed.test\r\n\r\n",
        "GET http://allowed.test/ HTTP/1.1\r\nA: b\r\n c\r\n\r\n",
        "GET http://allowed.test/ HTTP/1.1\r\nno colon\r\n\r\n",
        POST + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        POST + "Content-Length: 1\r\nContent-Length: 1\r\n\r\nx",
        POST + "Content-Length: 1, 1\r\n\r\nx",
        POST + "Content-Length: +1\r\n\r\nx",
        POST + "Content-Length: -1\r\n\r\n",
        POST + "Content-Length: 99999999999999999999\r\n\r\n",
        POST + "Content-Length : 1\r\n\r\nx",
        POST + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        POST + "Transfer-Encoding: identity\r\n\r\n",
        "POST http://allowed.test/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "POST http://allowed.test/ HTTP/1.0\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxy",
        "POST http://allowed.test/ HTTP/1.0\r\nContent-Length: 1, 2\r\n\r\nxy",
        "\026\003\001",
        "\004\001\000P"
      })
  void aMalformedRequestGets400AndIsClosedAtOnce(String request) throws Exception {
    assertThat(rig.client(proxy).send(request).readAll())
        .startsWith("HTTP/1.1 400 ")
        .contains("X-Fence-Reason: ");
    assertOnlyTheControlGoesOut();
  }

  private void assertOnlyTheControlGoesOut() throws IOException {
    assertThat(rig.resolved).isEmpty();
    assertThat(rig.dialled).isEmpty();
    assertThat(rig.ask(proxy, POST + "Content-Length: 1\r\n\r\nx")).startsWith("HTTP/1.1 200 ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1\nx\r\n0\r\n\r\n",
        "1\r\nxy\r\n0\r\n\r\n",
        "g\r\n",
        "0\r\nA: b\rC: d\r\n\r\n",
        "-1\r\n",
        "0\r\nA: b\r\n\tc\r\n\r\n",
        "1;a=\"\r\nx\"\r\nx\r\n0\r\n\r\n"
      })
  void aMalformedChunkGets400(String body) throws Exception {
    String head = POST + "Transfer-Encoding: chunked\r\n\r\n";
    assertThat(rig.client(proxy).send(head + body).readAll()).startsWith("HTTP/1.1 400 ");
    assertThat(rig.ask(proxy, head + "1;a=b\r\nx\r\n0\r\n\r\n"))
        .contains("\r\n\r\n1\r\nx\r\n0\r\n\r\n");
  }

  @Test
  void aFoldIsSeenWhenItComesInALaterRead() throws Exception {
    ResponseReader reader = new ResponseReader(HttpMethod.GET);

    assertThat(reader.readHead(Unpooled.copiedBuffer("HTTP/1.1 200 OK\r\nA: b\r\n", US_ASCII)))
        .isNull();
    assertThatExceptionOfType(Failure.class)
        .isThrownBy(() -> reader.readHead(Unpooled.copiedBuffer(" c\r\n\r\n", US_ASCII)));
  }

  @Test
  void aBodyMayStartWithASpace() throws Exception {
    assertThat(rig.ask(proxy, POST + "Content-Length: 2\r\n\r\n x")).contains("\r\n\r\n x");
  }

  @Test
  void aHeadMayHave16KiBAndNoMore() throws Exception {
    String start = "CONNECT allowed.test:80 HTTP/1.1\r\nA: ";
    String largest = start + "a".repeat(16 * 1024 - start.length() - 4);

    assertThat(rig.ask(proxy, largest + "\r\n\r\n")).startsWith("HTTP/1.1 200 ");
    assertThat(rig.ask(proxy, largest + "a\r\n\r\n")).startsWith("HTTP/1.1 431 ");
    assertThat(rig.ask(proxy, "GET http://allowed.test/" + "a".repeat(1 << 20)))
        .startsWith("HTTP/1.1 431 ");
    assertThat(rig.accepted).hasValue(1);
  }

  @Test
  void aRequestMayHave256FieldsAndNoMore() throws Exception {
    String most = "A:\r\n".repeat(256);

    assertThat(rig.ask(proxy, POST + most + "\r\n")).startsWith("HTTP/1.1 200 ");
    assertThat(rig.ask(proxy, POST + most + "A:\r\n\r\n")).startsWith("HTTP/1.1 431 ");
    assertThat(rig.ask(proxy, POST + "Transfer-Encoding: chunked\r\n\r\n0\r\n" + most + "\r\n"))
        .startsWith("HTTP/1.1 400 ");
  }

  @Test
  void aHeadMayArriveAByteAtATime() throws Exception {
    Peer client = rig.client(proxy);
    client.channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    for (char c : ("\r\n" + Rig.connect("allowed.test:80")).toCharArray()) {
      client.send(String.valueOf(c));
      Thread.sleep(1);
    }
    assertThat(client.readHead()).startsWith("HTTP/1.1 200 ");
  }

  @Test
  void whatFollowsARefusalIsNotARequest() throws Exception {
    String reply =
        rig.client(proxy)
            .send(Rig.connect("other.test:80") + Rig.connect("allowed.test:80"))
            .readAll();

    assertThat(reply).startsWith("HTTP/1.1 403 ").containsOnlyOnce("HTTP/1.1");
    assertOnlyTheControlGoesOut();
  }

  @Test
  void aRefusedUploadStillGetsItsReply() throws Exception {
    String upload =
        "PUT http://other.test/ HTTP/1.1\r\nContent-Length: 8000000\r\n\r\n"
            + "x".repeat(8_000_000);
    assertThat(rig.ask(proxy, upload)).startsWith("HTTP/1.1 403 ").contains("other.test:80");
  }
}

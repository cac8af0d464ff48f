package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that the proxy reads and writes anew. */
@SuppressWarnings(
    "StringConcatToTextBlock") // Line ends are the subject here, so they stay visible.
class PlainHttpTest {
  private static final String GET = "GET http://allowed.test/ HTTP/1.1\r\n\r\n";
  private static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
  private static final String RELAYED = relayed(OK);
  private static final String UPGRADE_HEADERS = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n";

  @RegisterExtension final Rig rig = new Rig();
  private ServerSocketChannel listener;
  private Peer client;

  @BeforeEach
  void start() throws IOException {
    listener = rig.listener(8);
    rig.name("allowed.test", Rig.PUBLIC);
    rig.name("second.test", Rig.PUBLIC);
    rig.route(Rig.PUBLIC + ":80", listener.socket().getLocalPort());
    client = rig.client(rig.allowing("allowed.test", "second.test"));
  }

  /** A response as the client gets it, if it has no header but its length. */
  private static String relayed(String response) {
    return response.replaceFirst("\r\n", "\r\nVia: 1.1 fence\r\n");
  }

  private Peer accept() throws IOException {
    return rig.own(new Peer(listener.accept()));
  }

  /** Sends a request, and gives the origin's end once the head has reached it. */
  private Peer originOf(String request) throws IOException {
    client.send(request);
    Peer origin = accept();
    origin.readHead();
    return origin;
  }

  @Test
  void theUriIsJudgedAndHopHeadersStayBehind() throws Exception {
    client.send(
        "POST HTTP://Allowed.Test?q=%2f\u00e9 HTTP/1.1\r\nHost: other.test\r\nX-Kept: \u00e9\r\n"
            + "Proxy-Authorization: Basic ZHVtbXk=\r\nProxy-Connection: keep-alive\r\nX-Hop: 1\r\n"
            + "Connection: X-Hop, Content-Length, Host\r\nContent-Length: 2\r\n\r\nhi");
    String forwarded =
        "POST /?q=%2f\u00e9 HTTP/1.1\r\n"
            + "Host: allowed.test\r\n"
            + "X-Kept: \u00e9\r\n"
            + "Via: 1.1 fence\r\n"
            + "Content-Length: 2\r\n\r\n"
            + "hi";
    Peer origin = accept();

    assertThat(origin.readThrough("hi")).isEqualTo(forwarded);
    origin.send(OK);
    assertThat(client.read(RELAYED.length())).isEqualTo(RELAYED);
    assertThat(rig.nextEvent())
        .extracting(Event::bytesSent, Event::bytesReceived)
        .containsExactly((long) forwarded.length(), (long) OK.length());
  }

  @Test
  void viaFollowsEarlierOnesWithTheVersionThatArrived() throws Exception {
    client.send("GET http://allowed.test/ HTTP/1.0\r\nVia: 1.1 inner\r\n\r\n");
    Peer origin = accept();
    assertThat(origin.readHead()).contains("\r\nVia: 1.1 inner\r\nVia: 1.0 fence\r\n");
    origin.send("HTTP/1.0 204 No Content\r\nVia: 1.1 outer\r\n\r\n");
    assertThat(client.readHead()).contains("\r\nVia: 1.1 outer\r\nVia: 1.0 fence\r\n");
  }

  @ParameterizedTest
  @CsvSource({"OPTIONS, '', *", "OPTIONS, /, /", "OPTIONS, ?q, /?q", "GET, '', /"})
  void onlyAnOptionsWithNoPathIsAboutTheWholeServer(String method, String path, String sent)
      throws Exception {
    client.send(method + " http://allowed.test" + path + " HTTP/1.1\r\n\r\n");
    assertThat(accept().readHead()).startsWith(method + " " + sent + " HTTP/1.1\r\n");
  }

  @ParameterizedTest
  @CsvSource({"OPTIONS, 1, 0", "TRACE, 10, 9", "GET, 0, 0", "GET, x, x"})
  void maxForwardsCountsDownForTheTwoMethodsThatItBinds(String method, String given, String sent)
      throws Exception {
    client.send(method + " http://allowed.test/ HTTP/1.1\r\nMax-Forwards: " + given + "\r\n\r\n");
    assertThat(accept().readHead())
        .containsOnlyOnce("Max-Forwards")
        .contains("\r\nMax-Forwards: " + sent + "\r\n");
  }

  @ParameterizedTest
  @CsvSource({
    "OPTIONS, allowed.test, 0, 200",
    "TRACE, allowed.test, 00, 501",
    "OPTIONS, other.test, 0, 403",
    "OPTIONS, allowed.test, -1, 400",
    "TRACE, allowed.test, '1, 2', 400"
  })
  void withNoForwardsLeftTheProxyAnswers(String method, String host, String given, int status)
      throws Exception {
    client.send(method + " http://" + host + "/ HTTP/1.1\r\nMax-Forwards: " + given + "\r\n\r\n");
    assertThat(client.readAll()).startsWith("HTTP/1.1 " + status + " ");
    assertThat(rig.resolved).isEmpty();
    assertThat(rig.events).hasSize(status == 400 ? 0 : 1);
  }

  @Test
  void everyRequestOnAConnectionIsJudged() throws Exception {
    Peer first =
        originOf(
            GET + GET + GET.replace("allowed", "second") + GET.replace("allowed", "other") + GET);
    assertThat(first.send(OK).readHead()).contains("Host: allowed.test");
    assertThat(first.send(OK).readAll()).isEmpty();
    Peer second = accept();
    assertThat(second.readHead()).contains("Host: second.test");
    assertThat(second.send(OK).readAll()).isEmpty();

    assertThat(client.readAll())
        .startsWith(RELAYED.repeat(3) + "HTTP/1.1 403 ")
        .endsWith("other.test:80: not on the allow list\n");
    assertThat(rig.events)
        .extracting(Event::target)
        .containsExactly("allowed.test:80", "allowed.test:80", "second.test:80", "other.test:80");
    assertThat(rig.dialled).hasSize(2);
  }

  @Test
  void bothBodiesStreamAtOnce() throws Exception {
    Peer origin =
        originOf("POST http://allowed.test/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");

    client.send("3;x=y\r\none\r\n");
    assertThat(origin.read(8)).isEqualTo("3\r\none\r\n");
    origin.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\ntwo\r\n");
    assertThat(client.readThrough("two\r\n")).startsWith("HTTP/1.1 200 ");
    client.send("0\r\nX-Sum: 1\r\nProxy-Authorization: dummy\r\n\r\n");
    assertThat(origin.readChunked()).isEqualTo("X-Sum: 1\r\n");
    origin.send("0\r\nX-Sum: 2\r\n\r\n");
    assertThat(client.readChunked()).isEqualTo("X-Sum: 2\r\n");
  }

  @Test
  void largeBodiesArriveIntact() throws Exception {
    byte[] bytes = new byte[12 << 20];
    new Random(1).nextBytes(bytes);
    String data = new String(bytes, ISO_8859_1);
    Peer origin =
        originOf(
            "PUT http://allowed.test/ HTTP/1.1\r\nContent-Length: " + bytes.length + "\r\n\r\n");
    Rig.background(
        () -> {
          String body = origin.read(bytes.length);
          return origin.send(
              "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nc00000\r\n"
                  + body
                  + "\r\n0\r\n\r\n");
        });

    client.send(data).readHead();

    assertThat(client.readChunked().equals(data)).isTrue();
  }

  @Test
  void anInterimResponseComesBeforeTheBodyIsSent() throws Exception {
    Peer origin =
        originOf(
            "PUT http://allowed.test/ HTTP/1.1\r\n"
                + "Expect: 100-continue\r\n"
                + "Content-Length: 2\r\n\r\n");

    origin.send("HTTP/1.1 100 Continue\r\n\r\n");
    assertThat(client.readHead()).isEqualTo(relayed("HTTP/1.1 100 Continue\r\n\r\n"));
    client.send("hi");
    assertThat(origin.read(2)).isEqualTo("hi");
    origin.send(OK);
    assertThat(client.read(RELAYED.length())).isEqualTo(RELAYED);
  }

  @ParameterizedTest
  @CsvSource({"HEAD, 200 OK", "GET, 304 Not Modified"})
  void aResponseWithNoBodyKeepsItsLengthAndTheConnection(String method, String status)
      throws Exception {
    String head = "HTTP/1.1 " + status + "\r\nContent-Length: 99\r\n\r\n";
    Peer origin = originOf(GET.replace("GET", method) + GET);

    origin.send(head).readHead();
    origin.send(OK);

    assertThat(client.readThrough("ok")).isEqualTo(relayed(head) + RELAYED);
  }

  @Test
  void aBodyThatEndsWithTheOriginLeavesTheClientConnected() throws Exception {
    originOf(GET).send("HTTP/1.0 200 OK\nX-Old: 1\n\nall of it").close();

    assertThat(client.readHead()).contains("X-Old: 1\r\n");
    assertThat(client.readChunked()).isEqualTo("all of it");
    originOf(GET).send(OK);
    assertThat(client.read(RELAYED.length())).isEqualTo(RELAYED);
  }

  @Test
  void anHttp10ClientGetsNoChunks() throws Exception {
    originOf(GET.replace("1.1", "1.0"))
        .send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n");
    assertThat(client.readAll())
        .isEqualTo(relayed("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nok"));
  }

  @Test
  void aTruncatedBodyIsNotPassedOffAsWhole() throws Exception {
    originOf(GET).send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n").close();

    assertThat(client.readAll()).endsWith("\r\n2\r\nok\r\n");
    assertThat(rig.nextEvent().rule().orElseThrow()).contains("cut short");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "SSH-2.0-OpenSSH\r\n\r\n",
        "HTTP/1.1 200 OK\r\nA: b\rC: d\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nA: b\r\n c\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n",
        "HTTP/1.1 101 Switching Protocols\r\n" + UPGRADE_HEADERS
      })
  void aMalformedResponseGets502(String response) throws Exception {
    originOf(GET).send(response).close();
    assertThat(client.readAll()).startsWith("HTTP/1.1 502 ");
  }

  @ParameterizedTest
  @CsvSource({"256, 1, 204", "257, 1, 502", "1, 65000, 204", "1, 66000, 502"})
  void aResponsesHeadIsLimited(int fields, int size, int status) throws Exception {
    originOf(GET)
        .send(
            "HTTP/1.1 204 No Content\r\n"
                + ("A: " + "a".repeat(size) + "\r\n").repeat(fields)
                + "\r\n");
    assertThat(client.read(12)).isEqualTo("HTTP/1.1 " + status);
  }

  @Test
  void anAcceptedUpgradeBecomesATunnel() throws Exception {
    client.send("GET http://allowed.test/ HTTP/1.1\r\n" + UPGRADE_HEADERS);
    Peer origin = accept();
    assertThat(origin.readHead()).endsWith(UPGRADE_HEADERS);

    origin.send("HTTP/1.1 101 Switching Protocols\r\n" + UPGRADE_HEADERS + "\0hello");

    assertThat(client.readThrough("\0hello")).startsWith("HTTP/1.1 101 ").contains(UPGRADE_HEADERS);
    client.send("\0frame").halfClose();
    assertThat(origin.readAll()).isEqualTo("\0frame");
  }

  @Test
  void aDeclinedUpgradeOpensNoTunnel() throws Exception {
    Peer origin =
        originOf(
            "GET http://allowed.test/ HTTP/1.1\r\n"
                + UPGRADE_HEADERS
                + GET.replace("allowed", "other"));

    assertThat(origin.send(OK).readAll()).isEmpty();
    assertThat(client.readAll()).startsWith(RELAYED + "HTTP/1.1 403 ");
  }

  @Test
  void noBodyIsForwardedThatNoHeaderDeclares() throws Exception {
    Peer origin =
        originOf(
            "GET http://allowed.test/ HTTP/1.1\r\n"
                + "Sec-WebSocket-Key1: 1\r\n"
                + "Sec-WebSocket-Key2: 2\r\n\r\n"
                + "12345678");
    client.halfClose();
    assertThat(origin.send(OK).readAll()).isEmpty();
  }

  @Test
  void anEarlyResponseEndsTheConnectionBeforeTheRestIsMisread() throws Exception {
    Peer origin = originOf("PUT http://allowed.test/ HTTP/1.1\r\nContent-Length: 999\r\n\r\n");
    origin.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n");

    assertThat(client.readHead()).startsWith("HTTP/1.1 413 ");
    assertThat(client.send(GET).readAll()).isEmpty();
    assertThat(rig.dialled).hasSize(1);
  }

  @Test
  void aResponseThatNobodyAskedForIsDropped() throws Exception {
    Peer first = originOf(GET).send(OK + OK.replace("ok", "no"));
    assertThat(first.readAll()).isEmpty();
    originOf(GET).send(OK);
    assertThat(client.read(2 * RELAYED.length())).isEqualTo(RELAYED + RELAYED);
  }

  @Test
  void aKeptConnectionThatDiesUnderARequestIsPassedOnAsSuch() throws Exception {
    Peer origin = originOf(GET + GET).send(OK);
    origin.readHead();
    origin.close();
    assertThat(client.readAll()).isEqualTo(RELAYED);
  }
}

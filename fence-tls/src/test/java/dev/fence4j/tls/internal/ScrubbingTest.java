package dev.fence4j.tls.internal;

import static dev.fence4j.tls.internal.Rig.VALUE;
import static dev.fence4j.tls.internal.Rig.basic;
import static dev.fence4j.tls.internal.Rig.request;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Key;
import java.util.Base64;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An origin echoes the key, and the client must not get it. */
class ScrubbingTest {
  private static final String CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  private static final String SWITCH =
      "HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";
  private static final String UPGRADE =
      request(
          "GET /",
          "Connection: Upgrade",
          "Upgrade: websocket",
          "Sec-WebSocket-Extensions: permessage-deflate");

  @RegisterExtension final Rig rig = new Rig();

  private String answering(String response) throws Exception {
    rig.origin(
        peer -> {
          rig.received.add(peer.readHead());
          peer.send(response);
        });
    return rig.start(rig.withKey());
  }

  private static String withBody(String body) {
    return "HTTP/1.1 200 OK\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
  }

  @ParameterizedTest
  @ValueSource(strings = {"api.test:443", "API.Test:443", "api.test.:443"})
  void headsBodiesAndTrailersGetTheStandInBack(String spelling) throws Exception {
    String standIn =
        answering(
            "HTTP/1.1 103 Hints\r\nLink: %s\r\n\r\nHTTP/1.1 200 %s\r\nX-Echo: %s\r\n%s: 1\r\nTransfer-Encoding: chunked\r\n\r\n26\r\n<%s>\r\n0\r\nX-Late: %s\r\n\r\n"
                .replace("%s", VALUE));
    Peer client = rig.open(spelling).send(request("GET /"));
    assertThat(client.readHead() + client.readMessage())
        .doesNotContain(VALUE)
        .contains(
            "Link: " + standIn,
            "200 " + standIn,
            "X-Echo: " + standIn,
            "<" + standIn + ">",
            "X-Late: " + standIn);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a", "ab", "x-access-token"})
  void soDoesABasicLoginWithAnyName(String user) throws Exception {
    String login = basic(user + ":" + VALUE);
    String standIn = answering(withBody(login));
    String echo = rig.ask("GET /").replaceFirst("(?s).*Basic ", "");
    assertThat(echo).hasSameSizeAs(login.substring(6));
    assertThat(new String(Base64.getDecoder().decode(echo), ISO_8859_1))
        .contains(standIn.substring(1, standIn.length() - 1));
  }

  @Test
  void escapedFormsAndFormerValuesAreScrubbed() throws Exception {
    AtomicReference<String> value = new AtomicReference<>("dummy/first+value=");
    rig.origin(
        peer -> {
          peer.readHead();
          peer.send(
              withBody(
                  "dummy/first+value= dummy\\/first+value= dummy/first%2bvalue%3d"
                      + " dummy/first+value\\u003d dummy/first\\u002Bvalue="
                      + " dummy%2Ffirst%2Bvalue%3D dummy-second."));
        });
    rig.start(
        rig.builder().key(Key.builder("TOKEN").supplier(value::get).host("api.test").build()));
    value.set("dummy-second");
    assertThat(rig.ask("GET /"))
        .startsWith("HTTP/1.1 200 ")
        .endsWith(".")
        .doesNotContain("dummy", "first", "second");
  }

  @Test
  void aValueThatIsSplitOverChunksIsFoundAndOtherBytesDoNotWait() throws Exception {
    Semaphore seen = new Semaphore(0);
    rig.origin(
        peer -> {
          peer.readHead();
          peer.send(CHUNKED).sendChunk("data: one");
          seen.acquire();
          peer.sendChunk("data: " + VALUE.substring(0, 20));
          seen.acquire();
          peer.sendChunk(VALUE.substring(20) + " gh").sendChunk("");
        });
    String standIn = rig.start(rig.withKey());
    Peer client = rig.open().send(request("GET /"));
    client.readHead();
    assertThat(client.readChunk()).isEqualTo("data: one");
    seen.release();
    assertThat(client.readChunk()).isEqualTo("data: ");
    seen.release();
    assertThat(client.readChunk() + client.readChunk()).isEqualTo(standIn + " gh");
  }

  @Test
  void whatWasNotScannedIsDroppedOnAnError() throws Exception {
    answering("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nstart " + VALUE.substring(0, 30));
    assertThat(rig.open().send(request("GET /")).readAll()).endsWith("start ");
  }

  @Test
  void aBodyThatEndsWithTheConnectionKeepsItsLastBytes() throws Exception {
    String standIn = answering("HTTP/1.0 200 OK\r\n\r\n" + VALUE + " gh");
    assertThat(rig.ask("GET /")).endsWith(standIn + " gh");
  }

  @Test
  void itAsksForNoCodingAndRefusesOne() throws Exception {
    answering("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 6\r\n\r\npacked");
    assertThat(rig.ask("GET /", "Accept-Encoding: gzip, br"))
        .contains(" 502 ", "compressed")
        .doesNotContain("packed");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .contains("Accept-Encoding: identity\r\n")
        .doesNotContain("gzip");
  }

  private static String frame(int first, String payload) {
    return "" + (char) first + (char) payload.length() + payload;
  }

  @Test
  void aWebSocketIsScrubbedAcrossFragmentsAndNoMessageWaits() throws Exception {
    rig.origin(
        peer -> {
          rig.received.add(peer.readHead());
          // The first frame comes in one record with the 101.
          peer.send(SWITCH + frame(0x81, "ends with gh"));
          rig.received.add(peer.read(7));
          peer.send(
              frame(0x01, "<" + VALUE.substring(0, 9))
                  + frame(0x89, VALUE)
                  + frame(0x80, VALUE.substring(9) + ">"));
          peer.send(frame(0xc1, "compressed"));
          peer.read(1);
        });
    String standIn = rig.start(rig.withKey());
    Peer client = rig.open().send(UPGRADE);
    assertThat(client.readHead()).startsWith("HTTP/1.1 101 ");
    assertThat(client.read(14)).isEqualTo(frame(0x81, "ends with gh"));
    client.send("\u0081\u0081maskx");
    assertThat(client.readAll())
        .isEqualTo(frame(0x01, "<") + frame(0x89, standIn) + frame(0x80, standIn + ">"));
    assertThat(rig.received.get(0)).contains("Upgrade: websocket").doesNotContain("deflate");
    assertThat(rig.received.get(1)).isEqualTo("\u0081\u0081maskx");
  }
}

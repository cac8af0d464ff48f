package dev.fence4j.tls.internal;

import static dev.fence4j.tls.internal.Rig.OK;
import static dev.fence4j.tls.internal.Rig.VALUE;
import static dev.fence4j.tls.internal.Rig.request;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Event;
import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.proxy.Dialer;
import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The two TLS connections that take the place of a tunnel. */
class OpenedTlsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aHostWithNoKeyOrRuleStaysATunnel() throws Exception {
    rig.origin(443, "other.test", rig::recording);
    String standIn = rig.start(rig.withKey().allowHost("other.test"));
    Peer client =
        new Peer(rig.secure(rig.tunnel("other.test:443"), "other.test", rig.origins.root()));
    String head = request("GET /", "Authorization: " + standIn);
    assertThat(client.send(head).readMessage()).isEqualTo(OK);
    assertThat(rig.received).containsExactly(head);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOriginWithAnotherNameOrRootGetsNothing(boolean wrongName) throws Exception {
    rig.origin(443, wrongName ? "other.test" : "api.test", rig::recording);
    AllowListProxy.Builder builder = rig.withKey();
    String standIn =
        rig.start(
            wrongName
                ? builder
                : builder.trustStore(Rig.storeOf(Rig.authority("api.test").root())));
    assertThat(rig.ask("GET /", "Authorization: " + standIn))
        .contains(" 502 ", "its certificate was refused");
    assertThat(rig.received).isEmpty();
  }

  @Test
  void anOriginWithNoTlsOrNoAnswerGetsNothing() throws Exception {
    rig.plainOrigin(443, peer -> rig.received.add(peer.readAll()));
    String standIn = rig.start(rig.withKey().connectTimeout(Duration.ofMillis(500)));
    assertThat(rig.ask("GET /", "Authorization: " + standIn)).contains(" 504 ");
    rig.plainOrigin(443, peer -> rig.received.add(peer.send(OK).readAll()));
    assertThat(rig.ask("GET /", "Authorization: " + standIn)).contains(" 502 ");
    assertThat(rig.received).noneMatch(bytes -> bytes.contains(VALUE));
  }

  @Test
  void theAddressGuardHolds() throws Exception {
    InetAddress inside = InetAddress.getByAddress(new byte[] {10, 0, 0, 1});
    rig.start(rig.withKey().resolver(name -> List.of(inside)));
    assertThat(rig.client().send("CONNECT api.test:443 HTTP/1.1\r\n\r\n").readMessage())
        .contains(" 403 ");
    assertThat(rig.dialled).isEmpty();
  }

  @Test
  void itGoesThroughTheCompanysProxy() throws Exception {
    rig.origin(rig::recording);
    try (AllowListProxy company =
        rig.builder().allowHost("api.test").token("dummy-password").start()) {
      String url = "http://someone:dummy-password@127.0.0.1:" + company.port();
      String standIn = rig.start(rig.withKey().upstream(url).dialer(Dialer.system()));
      assertThat(rig.ask("GET /", "Authorization: " + standIn)).endsWith("ok");
    }
    assertThat(rig.dialled).containsExactly("203.0.113.7:443");
    assertThat(rig.received).singleElement().asString().contains(VALUE).doesNotContain("Proxy-");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void aRequestThatComesWithTheHandshakesLastFlightIsAnswered(String version) throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.withKey());
    Socket tunnel = rig.tunnel("api.test:443").socket();
    OutputStream batched = new BufferedOutputStream(tunnel.getOutputStream(), 1 << 16);
    // What the client writes goes out in one piece, when it next reads.
    Socket gathering =
        new Socket() {
          @Override
          public boolean isConnected() {
            return true;
          }

          @Override
          public OutputStream getOutputStream() {
            return new FilterOutputStream(batched) {
              @Override
              public void flush() {}
            };
          }

          @Override
          public InputStream getInputStream() throws IOException {
            return new FilterInputStream(tunnel.getInputStream()) {
              @Override
              public int read(byte[] bytes, int from, int count) throws IOException {
                batched.flush();
                return super.read(bytes, from, count);
              }
            };
          }
        };
    SSLSocket client =
        rig.secure(new Peer(gathering), "api.test", rig.proxy.authority().orElseThrow());
    client.setEnabledProtocols(new String[] {version});
    assertThat(new Peer(client).send(request("GET /")).readMessage()).endsWith("ok");
  }

  @Test
  void aConnectionOutlastsTheHeadTimeoutAndItsOrigin() throws Exception {
    rig.origin(
        peer -> {
          peer.readHead();
          peer.send(OK).readHead();
          peer.send(OK.replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n"));
        });
    rig.start(rig.withKey().headTimeout(Duration.ofSeconds(2)));
    Peer client = rig.open();
    assertThat(client.send(request("GET /")).readMessage()).endsWith("ok");
    Thread.sleep(2_500);
    assertThat(client.send(request("GET /")).readMessage()).endsWith("ok");
    assertThat(rig.dialled).hasSize(1);
    assertThat(client.send(request("GET /")).readMessage()).endsWith("ok");
    assertThat(rig.dialled).hasSize(2);
  }

  @Test
  void largeBodiesStreamBothWaysUnchanged() throws Exception {
    byte[] body = new byte[24 << 20];
    new Random(1).nextBytes(body);
    rig.origin(
        peer -> {
          peer.readHead();
          peer.send(
              "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: "
                  + body.length
                  + "\r\n\r\n");
          peer.socket().getInputStream().transferTo(peer.socket().getOutputStream());
        });
    rig.start(rig.withKey());
    Peer client =
        rig.open().send(request("PUT /", "Expect: 100-continue", "Content-Length: " + body.length));
    assertThat(client.readHead()).startsWith("HTTP/1.1 100 ");
    Rig.inBackground(() -> client.send(new String(body, ISO_8859_1)));
    client.readHead();
    assertThat(Arrays.mismatch(client.socket().getInputStream().readNBytes(body.length), body))
        .isEqualTo(-1);
  }

  @Test
  void aClientThatDoesNotTrustTheAuthorityIsReported() throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.withKey());
    SSLSocket pinning = rig.secure(rig.tunnel("api.test:443"), "api.test", rig.origins.root());
    assertThatThrownBy(pinning::startHandshake).isInstanceOf(SSLHandshakeException.class);
    assertThat(rig.next(Event.INSPECT).rule()).contains(HttpRefusals.DISTRUSTED);

    try (SSLSocket late = (SSLSocket) rig.open().socket()) {
      late.startHandshake();
    }
    assertThat(rig.next(Event.INSPECT).rule()).contains(HttpRefusals.NO_REQUEST);
  }

  @Test
  void aSpareConnectionIsNoRefusal() throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.withKey());
    try (SSLSocket spare = (SSLSocket) rig.open().socket()) {
      spare.startHandshake();
      assertThat(rig.ask("GET /")).endsWith("ok");
    }
    for (int i = 0; i < 3; i++) {
      assertThat(rig.events.take().verdict()).isEqualTo(Event.Verdict.ALLOWED);
    }
  }

  private SSLSocket offering(String... protocols) throws Exception {
    SSLSocket client = (SSLSocket) rig.open().socket();
    SSLParameters parameters = client.getSSLParameters();
    parameters.setApplicationProtocols(protocols);
    client.setSSLParameters(parameters);
    return client;
  }

  @Test
  void aClientWithOnlyHttp2IsReportedAndOneWithBothIsServed() throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.withKey());
    assertThatThrownBy(offering("h2")::startHandshake)
        .hasMessageContaining("no_application_protocol");
    assertThat(rig.next(Event.INSPECT).rule()).contains(HttpRefusals.ONLY_HTTP_2);
    rig.open().send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").readAll();
    assertThat(rig.next(Event.INSPECT).rule()).contains(HttpRefusals.ONLY_HTTP_2);

    SSLSocket both = offering("h2", "http/1.1");
    assertThat(new Peer(both).send(request("GET /")).readMessage()).endsWith("ok");
    assertThat(both.getApplicationProtocol()).isEqualTo("http/1.1");
  }

  @Test
  void aHandshakeThatStallsOrIsGarbageEnds() throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.withKey().headTimeout(Duration.ofMillis(300)));
    assertThat(rig.tunnel("api.test:443").send("\26\3\1").readAll()).doesNotContain("HTTP");
    assertThat(rig.tunnel("api.test:443").send("\26\3\1\0\4junk").readAll()).doesNotContain("HTTP");
    assertThat(rig.received).isEmpty();
  }
}

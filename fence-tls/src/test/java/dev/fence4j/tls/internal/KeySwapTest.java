package dev.fence4j.tls.internal;

import static dev.fence4j.tls.internal.Rig.VALUE;
import static dev.fence4j.tls.internal.Rig.basic;
import static dev.fence4j.tls.internal.Rig.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Event;
import dev.fence4j.Key;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a stand-in becomes the real value, judged by what the origin receives. */
class KeySwapTest {
  @RegisterExtension final Rig rig = new Rig();

  private String start() throws Exception {
    rig.origin(rig::recording);
    return rig.start(rig.withKey());
  }

  @Test
  void aStandInHasTheValuesShapeAndIsNewForEachProxy() throws Exception {
    String first = start();
    assertThat(first).startsWith("ghp_").hasSameSizeAs(VALUE).matches("\\w+");
    assertThat(first.substring(0, 10)).isNotEqualTo(VALUE.substring(0, 10));
    assertThat(rig.start(rig.withKey())).isNotEqualTo(first);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Authorization: Bearer %s",
        "authorization: token %s",
        "Authorization: %s",
        "Authorization: Token token=\"%s\"",
        "X-API-KEY: %s"
      })
  void itIsSwappedInAuthorizationAndTheNamedHeader(String header) throws Exception {
    String standIn = start();
    assertThat(rig.ask("GET /", header.replace("%s", standIn))).endsWith("ok");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .contains(header.replace("%s", VALUE) + "\r\n")
        .doesNotContain(standIn);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"x-access-token:%s", "someone@example.test:%s", "%s:", "%s:x-oauth-basic"})
  void itIsSwappedInEitherHalfOfABasicLogin(String login) throws Exception {
    String standIn = start();
    assertThat(rig.ask("GET /", "Authorization: " + basic(login.replace("%s", standIn))))
        .endsWith("ok");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .contains(basic(login.replace("%s", VALUE)) + "\r\n");
  }

  @Test
  void anywhereElseItIsText() throws Exception {
    String standIn = start();
    String head =
        request(
            "POST /" + standIn + "?q=" + standIn,
            "User-Agent: " + standIn,
            "Api-Key: " + standIn,
            "Content-Length: " + standIn.length());
    assertThat(rig.open().send(head + standIn).readMessage()).endsWith("ok");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .doesNotContain(VALUE)
        .endsWith(standIn)
        .contains("User-Agent: " + standIn, "Api-Key: " + standIn);
    assertThat(rig.next(Event.REQUEST).rule().orElseThrow())
        .contains("TOKEN does not name the header api-key");
  }

  @Test
  void boundForAnotherHostItIsText() throws Exception {
    rig.origin(8443, "other.test", rig::recording);
    String standIn =
        rig.start(rig.withKey().key(Key.of("SECOND", "dummy-second-value", "other.test:8443")));
    String head =
        "GET / HTTP/1.1\r\nHost: other.test:8443\r\nAuthorization: Bearer " + standIn + "\r\n\r\n";
    assertThat(rig.open("other.test:8443").send(head).readMessage()).endsWith("ok");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .contains(standIn)
        .doesNotContain(VALUE, "dummy-second-value");
  }

  @Test
  void aKeyIsNeverAddedAndNoRedirectIsFollowed() throws Exception {
    rig.origin(
        peer -> {
          rig.received.add(peer.readHead());
          peer.send(
              "HTTP/1.1 302 Found\r\nLocation: https://other.test/\r\nContent-Length: 0\r\n\r\n");
        });
    rig.start(rig.withKey().allowHost("other.test"));
    assertThat(rig.ask("GET /public"))
        .startsWith("HTTP/1.1 302 ")
        .contains("Location: https://other.test/");
    assertThat(rig.received)
        .singleElement()
        .asString()
        .doesNotContainIgnoringCase("authorization")
        .doesNotContain(VALUE);
    assertThat(rig.dialled).hasSize(1);
  }

  static Stream<String> ownCredentials() {
    return Stream.of(
        "Authorization: Bearer dummy-own-key",
        "Authorization: Bearer %sx",
        "Authorization: Bearer dummy-own-key %s",
        "Authorization: Bearer %s\r\nAuthorization: Bearer dummy-own-key",
        "Authorization: Bearer %s\r\nX-Api-Key: dummy-own-key",
        "Authorization: " + basic("someone:dummy-own-key"),
        "x_api_key: dummy-own-key",
        "Private-Token: dummy-own-key");
  }

  @ParameterizedTest
  @MethodSource("ownCredentials")
  void aKeyOfTheChildsOwnIsRefused(String headers) throws Exception {
    String standIn = start();
    assertThat(rig.ask("GET /", headers.replace("%s", standIn)))
        .startsWith("HTTP/1.1 403 ")
        .contains("takes only the key in TOKEN");
    assertThat(rig.received).isEmpty();
    assertThat(rig.next(Event.REQUEST).toJson())
        .contains("refused")
        .doesNotContain("dummy-own-key");
  }

  @Test
  void aStandInDoesNotExcuseAnotherKeyBesideItOrInTheQuery() throws Exception {
    String standIn = start();
    String own = "ghp_dummyOwnKey0123456789";
    assertThat(rig.ask("GET /", "Authorization: " + basic(standIn + ":" + own))).contains(" 403 ");
    assertThat(rig.ask("GET /", "Authorization: " + basic(own + ":" + standIn))).contains(" 403 ");
    assertThat(rig.ask("GET /?a=1&access%5Ftoken=" + own)).contains(" 403 ");
    assertThat(rig.ask("GET /?key=" + own)).contains(" 403 ");
    assertThat(rig.received).isEmpty();
    assertThat(rig.ask("GET /?key=colour")).endsWith("ok");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TRACE", "trace", "TRACK"})
  void aMethodThatEchoesIsRefused(String method) throws Exception {
    String standIn = start();
    assertThat(rig.ask(method + " /", "Authorization: Bearer " + standIn)).contains(" 403 ");
    assertThat(rig.received).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/ HTTP/1.1\r\nHost: other.test",
        "/ HTTP/1.1\r\nHost: api.test:8443",
        "/ HTTP/1.0",
        "https://other.test/ HTTP/1.1\r\nHost: api.test"
      })
  void theRequestsHostMustBeTheTunnels(String rest) throws Exception {
    String standIn = start();
    assertThat(
            rig.open()
                .send("GET " + rest + "\r\nAuthorization: " + standIn + "\r\n\r\n")
                .readMessage())
        .contains(" 403 ");
    assertThat(rig.received).isEmpty();
  }

  @Test
  void aKeyAllowsItsHostOnPort443Alone() throws Exception {
    start();
    assertThat(rig.proxy.explain("api.test", 443).verdict()).isEqualTo(Event.Verdict.ALLOWED);
    assertThat(rig.proxy.explain("api.test", 8443).verdict()).isEqualTo(Event.Verdict.REFUSED);
    assertThat(rig.proxy.explain("sub.api.test", 443).verdict()).isEqualTo(Event.Verdict.REFUSED);
  }

  @Test
  void overPlainHttpItGoesOnlyToLocalhost() throws Exception {
    rig.plainOrigin(80, rig::recording);
    rig.plainOrigin(8080, rig::recording);
    String standIn =
        rig.start(rig.builder().key(Key.of("TOKEN", VALUE, "api.test:80", "localhost:8080")));
    String login = "Authorization: Bearer " + standIn;
    assertThat(rig.client().send(request("GET http://api.test/", login)).readMessage())
        .contains(" 403 ", "only over TLS");
    assertThat(rig.tunnel("api.test:80").send(request("GET /", login)).readMessage())
        .contains(" 403 ");
    assertThat(rig.received).isEmpty();

    assertThat(rig.client().send(request("GET http://localhost:8080/", login)).readMessage())
        .endsWith("ok");
    String direct = "GET / HTTP/1.1\r\nHost: 127.0.0.1:8080\r\n" + login + "\r\n\r\n";
    assertThat(rig.tunnel("localhost:8080").send(direct).readMessage()).endsWith("ok");
    assertThat(rig.received).hasSize(2).allMatch(request -> request.contains(VALUE));
  }

  @Test
  void localhostWorksWithTlsToo() throws Exception {
    rig.origin(8443, "localhost", rig::recording);
    String standIn = rig.start(rig.builder().key(Key.of("TOKEN", VALUE, "localhost:8443")));
    String head =
        "GET / HTTP/1.1\r\nHost: localhost:8443\r\nAuthorization: " + standIn + "\r\n\r\n";
    for (String name : List.of("localhost", "127.0.0.1")) {
      Peer client =
          new Peer(
              rig.secure(rig.tunnel("localhost:8443"), name, rig.proxy.authority().orElseThrow()));
      assertThat(client.send(head).readMessage()).endsWith("ok");
    }
    assertThat(rig.received).hasSize(2).allMatch(request -> request.contains(VALUE));
  }

  @Test
  void theSupplierIsAskedForEachRequestOnAnOpenConnection() throws Exception {
    AtomicReference<String> value = new AtomicReference<>(VALUE);
    rig.origin(rig::recording);
    String standIn =
        rig.start(
            rig.builder().key(Key.builder("TOKEN").supplier(value::get).host("api.test").build()));
    Peer client = rig.open();
    String head = request("GET /", "Authorization: Bearer " + standIn);
    client.send(head).readMessage();
    value.set("dummy-rotated-value");
    client.send(head).readMessage();
    value.set("dummy\r\nX-Planted: 1");
    assertThat(client.send(head).readMessage())
        .contains(" 502 ", "Invalid key TOKEN")
        .doesNotContain("Planted");
    assertThat(rig.received).hasSize(2);
    assertThat(rig.received.get(0)).contains(VALUE);
    assertThat(rig.received.get(1)).contains("Bearer dummy-rotated-value");
    assertThat(rig.dialled).hasSize(1);
  }

  @Test
  void aSupplierThatBlocksOrThrowsStopsOnlyItsOwnRequest() throws Exception {
    CountDownLatch asked = new CountDownLatch(2);
    Semaphore answer = new Semaphore(1);
    Supplier<String> vault =
        () -> {
          asked.countDown();
          answer.acquireUninterruptibly();
          if (asked.getCount() == 0) {
            throw new IllegalStateException("cannot renew " + VALUE);
          }
          return VALUE;
        };
    rig.origin(rig::recording);
    rig.plainOrigin(80, rig::recording);
    String standIn =
        rig.start(
            rig.builder()
                .allowHost("other.test")
                .key(Key.builder("TOKEN").supplier(vault).host("api.test").build()));
    Peer waiting = rig.open().send(request("GET /", "Authorization: " + standIn));
    asked.await();
    assertThat(rig.client().send(request("GET http://other.test/")).readMessage()).endsWith("ok");
    answer.release();
    assertThat(waiting.readMessage())
        .contains(" 502 ", "IllegalStateException")
        .doesNotContain(VALUE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "dummy-value\n", " dummy-value", "dummy\tvalue", "dummy-valué", "dummy"})
  void aValueThatCannotWorkIsRefusedAndNotQuoted(String value) {
    assertThatThrownBy(() -> Key.of("TOKEN", value, "api.test"))
        .hasMessageContaining("Invalid key TOKEN")
        .hasMessageNotContaining("dummy");
  }

  @Test
  void aKeyNeedsAValueAndAHostNamedInFull() {
    assertThatThrownBy(() -> Key.of("TOKEN", VALUE)).hasMessageContaining("has no host");
    assertThatThrownBy(() -> Key.of("TOKEN", VALUE, "*.api.test")).hasMessageContaining("in full");
    assertThatThrownBy(() -> Key.builder("TOKEN").header("User-Agent"))
        .hasMessageContaining("User-Agent");
    assertThatThrownBy(
            () ->
                rig.builder().key(Key.builder("NOT_SET_ANYWHERE").host("api.test").build()).start())
        .hasMessageContaining("NOT_SET_ANYWHERE: it has no value");
  }
}

package dev.fence4j.tls.internal;

import static dev.fence4j.tls.internal.Rig.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.proxy.AllowListProxy;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which requests reach the origin of a host that has rules. */
class RequestRulesTest {
  @RegisterExtension final Rig rig = new Rig();

  private void start() throws Exception {
    rig.origin(rig::recording);
    rig.plainOrigin(80, rig::recording);
    rig.start(
        rig.withKey()
            .allowHost("api.test")
            .allowRequest("GET", "api.test/repos/acme/**")
            .allowRequest("post", "api.test/repos/*/search")
            .allowRequest("*", "api.test/any"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GET /repos/acme",
        "GET /repos/acme/",
        "GET /repos/acme/a/b.c?x=../..//;",
        "GET /repos/%61cme/a+b%20c",
        "GET /repos/acme/@scope%2fname",
        "GET /repos/acme/.well-known/a..b",
        "POST /repos/other/search",
        "DELETE /any"
      })
  void aMatchingRequestGoesOnAsItWasSent(String line) throws Exception {
    start();
    assertThat(rig.ask(line)).endsWith("ok");
    assertThat(rig.received).singleElement().asString().startsWith(line + " HTTP/1.1\r\n");
  }

  @Test
  void getIncludesHead() throws Exception {
    start();
    assertThat(rig.open().send(request("HEAD /repos/acme/a")).readHead())
        .startsWith("HTTP/1.1 200 ");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST /repos/acme/a",
        "get /repos/acme/a",
        "GET /repos/acmeX",
        "GET /repos/Acme/a",
        "GET /repos",
        "POST /repos/a/b/search",
        "POST /repos/a%2Fb/search",
        "POST /repos/a%3F/search",
        "GET /repos%2Facme/a",
        "DELETE /any/",
        "OPTIONS *",
        "GET /repos/acme/../b",
        "GET /repos/acme/%2e%2E/b",
        "GET /repos/acme/.%2e%2fb",
        "GET /repos/acme/./a",
        "GET /repos/acme/..%20/b",
        "GET /repos/acme/..;/b",
        "GET /repos/acme/a;b",
        "GET /repos/acme/a%3Bb",
        "GET /repos/acme/..\\b",
        "GET /repos/acme/a%5cb",
        "GET /repos/acme//a",
        "GET //repos/acme/a",
        "GET /repos/acme/%252e%252e/b",
        "GET /repos/acme/a%00",
        "GET /repos/acme/a%0d%0a",
        "GET /repos/acme/%c0%ae%c0%ae/b",
        "GET /repos/acme/%ef%bc%8e%ef%bc%8e/b",
        "GET /repos/acme/%u002e",
        "GET /repos/acme/a?_method=PUT",
        "GET /repos/acme/a?b&+_METHOD=PUT"
      })
  void anyOtherIsRefused(String line) throws Exception {
    start();
    assertThat(rig.ask(line)).startsWith("HTTP/1.1 403 ");
    assertThat(rig.received).isEmpty();
    assertThat(rig.ask("GET /repos/acme/a")).as("Control").endsWith("ok");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "X-HTTP-Method-Override: DELETE",
        "x_http_method: DELETE",
        "X-Original-URL: /b",
        "Content-Length: 30",
        "Transfer-Encoding: chunked"
      })
  void soIsOneThatAServerCouldTakeForAnother(String header) throws Exception {
    start();
    assertThat(rig.ask("GET /repos/acme/a", header)).startsWith("HTTP/1.1 403 ");
    assertThat(rig.received).isEmpty();
  }

  @Test
  void aRefusalNamesTheRulesAndItsEventHasNoQuery() throws Exception {
    start();
    assertThat(rig.ask("PUT /repos/acme/a?token=dummy-query"))
        .contains(" 403 ", "GET api.test/repos/acme/**");
    Event event = rig.next(Event.REQUEST);
    assertThat(event.verdict()).isEqualTo(Event.Verdict.REFUSED);
    assertThat(event.target()).isEqualTo("PUT api.test:443/repos/acme/a");
    assertThat(event.toJson()).doesNotContain("dummy-query");
  }

  @Test
  void eachRequestOfAConnectionIsJudged() throws Exception {
    start();
    Peer client = rig.open().send(request("GET /repos/acme/a") + request("GET /repos/other"));
    assertThat(client.readMessage()).endsWith("ok");
    assertThat(client.readMessage()).contains(" 403 ");
    assertThat(rig.received).hasSize(1);
  }

  private Peer socks(int port) throws IOException {
    Peer client =
        rig.client().send("\5\1\0\5\1\0\3\10api.test" + (char) (port >> 8) + (char) (port & 0xff));
    assertThat(client.read(12)).startsWith("\5\0\5\0");
    return client;
  }

  @ParameterizedTest
  @CsvSource({"/repos/acme/a, 200", "/repos/other, 403"})
  void plainHttpTunnelsAndSocksHaveOneJudge(String path, String status) throws Exception {
    start();
    Peer overSocks =
        new Peer(rig.secure(socks(443), "api.test", rig.proxy.authority().orElseThrow()));
    assertThat(
            List.of(
                rig.client().send(request("GET http://api.test" + path)).readMessage(),
                rig.tunnel("api.test:80").send(request("GET " + path)).readMessage(),
                socks(80).send(request("GET " + path)).readMessage(),
                overSocks.send(request("GET " + path)).readMessage()))
        .allMatch(response -> response.startsWith("HTTP/1.1 " + status));
    assertThat(rig.received).hasSize(status.equals("200") ? 4 : 0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"SSH-2.0-client\r\n", "\0\1\2\3", "CONNECT other.test:443 HTTP/1.1\r\n\r\n"})
  void otherProtocolsAreRefused(String bytes) throws Exception {
    rig.plainOrigin(22, peer -> rig.received.add(peer.readAll()));
    start();
    assertThat(rig.tunnel("api.test:22").send(bytes).readAll()).startsWith("HTTP/1.1 400 ");
    assertThat(rig.next(Event.INSPECT).rule().orElseThrow()).startsWith(HttpRefusals.NOT_HTTP);
    assertThat(rig.received).allMatch(String::isEmpty);
  }

  @Test
  void noUpgradeButAWebSocketsGoesThrough() throws Exception {
    rig.origin(
        peer -> {
          rig.received.add(peer.readHead());
          peer.send("HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n");
          rig.received.add(peer.readAll());
        });
    rig.start(rig.builder().allowRequest("GET", "api.test/**"));
    String head =
        request(
            "GET /", "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA");
    assertThat(rig.open().send(head + "hidden").readMessage()).contains(" 502 ");
    assertThat(rig.received)
        .isNotEmpty()
        .noneMatch(text -> text.contains("h2c") || text.contains("hidden"));
  }

  @Test
  void aRuleWithAPortClosesTheOthersUnlessOneIsListed() throws Exception {
    rig.plainOrigin(80, rig::recording);
    rig.plainOrigin(8080, rig::recording);
    rig.start(
        rig.builder()
            .allowHost("api.test")
            .allowHost("api.test:8080")
            .allowRequest("GET", "api.test:443/a"));
    assertThat(rig.client().send(request("GET http://api.test/a")).readMessage()).contains(" 403 ");
    assertThat(rig.client().send(request("PUT http://api.test:8080/b")).readMessage())
        .endsWith("ok");
  }

  @Test
  void anotherSpellingOfALoopbackPortHasItsRules() throws Exception {
    rig.plainOrigin(8080, rig::recording);
    rig.start(rig.builder().allowHost("127.0.0.1:8080").allowRequest("GET", "localhost:8080/a"));
    assertThat(rig.client().send(request("GET http://127.0.0.1:8080/b")).readMessage())
        .contains(" 403 ");
    assertThat(rig.client().send(request("GET http://127.0.0.1:8080/a")).readMessage())
        .endsWith("ok");
  }

  @Test
  void aDenyWinsOverARule() throws Exception {
    rig.start(rig.builder().allowRequest("GET", "*.api.test/**").denyHost("b.api.test"));
    assertThat(rig.proxy.explain("a.api.test", 443).verdict()).isEqualTo(Event.Verdict.ALLOWED);
    assertThat(rig.proxy.explain("b.api.test", 443).verdict()).isEqualTo(Event.Verdict.REFUSED);
  }

  @Test
  void monitorReportsAndLetsThrough() throws Exception {
    rig.origin(rig::recording);
    rig.start(rig.builder().mode(Mode.MONITOR).allowRequest("GET", "api.test/a"));
    assertThat(rig.ask("PUT /b")).endsWith("ok");
    assertThat(rig.next(Event.REQUEST).verdict()).isEqualTo(Event.Verdict.WOULD_REFUSE);
  }

  @ParameterizedTest
  @CsvSource({
    "GET, api.test, add /**",
    "GET, api.test/*.json, whole segments",
    "GET, api.test/a/../b, dots",
    "GET, */a, every host",
    "'GET,POST', api.test/a, one method",
    "TRACE, api.test/a, always refused",
    "GET, https://api.test/a, leave out the scheme",
    "GET, api.test/a?b=c, no query",
    "git-fetch, api.test, name a repository"
  })
  void aMistakenRuleIsRefusedWithItsRemedy(String method, String rest, String remedy) {
    assertThatThrownBy(() -> AllowListProxy.builder().allowRequest(method, rest))
        .hasMessageContaining(remedy);
  }
}

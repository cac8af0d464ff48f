package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.internal.rules.Upstreams;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A company's proxy, played by a loopback server that the rig's dialer stands in for. */
class UpstreamTest {
  private static final String CORP = "http://me:dummy%40p+ss@corp.test:3128/";
  private static final String CREDENTIALS = TokenTest.basic("me:dummy@p+ss");
  private static final String GET = "GET http://Allowed.Test./a HTTP/1.1\r\n\r\n";

  @RegisterExtension final Rig rig = new Rig();
  private final BlockingQueue<String> heads = new LinkedBlockingQueue<>();

  private AllowListProxy.Builder through(UnaryOperator<String> reply, String... bypass)
      throws IOException {
    rig.name("corp.test", "10.0.0.8");
    rig.route(
        "10.0.0.8:3128",
        rig.server(
            peer -> {
              String head = peer.readHead();
              heads.add(head);
              peer.send(reply.apply(head)).echo();
            }));
    return rig.proxy().allowHost("allowed.test").upstream(CORP, bypass);
  }

  @Test
  void aTunnelIsJudgedHereAndAskedForByItsCanonicalName() throws Exception {
    AllowListProxy proxy =
        rig.start(
            through(head -> "HTTP/1.0 200 OK\r\nX-Corp: 1\r\nContent-Length: 3\r\n\r\ngreeting "));

    assertThat(rig.status(proxy, "other.test:443")).isEqualTo(403);
    assertThat(rig.dialled).isEmpty();
    assertThat(rig.ask(proxy, Rig.connect("Allowed.Test.:443") + "early"))
        .isEqualTo("HTTP/1.1 200 Connection established\r\n\r\ngreeting early");
    assertThat(rig.ask(proxy, SocksTest.HELLO + SocksTest.request("allowed.test", 443)))
        .endsWith("\0greeting ");

    assertThat(heads)
        .hasSize(2)
        .containsOnly(
            "CONNECT allowed.test:443 HTTP/1.1\r\nHost: allowed.test:443\r\n"
                + CREDENTIALS
                + "\r\n");
    assertThat(rig.resolved).containsOnly("corp.test");
  }

  @Test
  void plainHttpGoesInAbsoluteFormWithOurCredentialsAlone() throws Exception {
    AllowListProxy proxy =
        rig.start(
            through(head -> "HTTP/1.1 204 No Content\r\nProxy-Authentication-Info: x\r\n\r\n"));

    assertThat(
            rig.ask(
                proxy, GET.replace("\r\n\r\n", "\r\n" + TokenTest.basic("child:dummy") + "\r\n")))
        .isEqualTo("HTTP/1.1 204 No Content\r\nVia: 1.1 fence\r\n\r\n");
    assertThat(heads)
        .containsExactly(
            "GET http://allowed.test/a HTTP/1.1\r\nHost: allowed.test\r\nVia: 1.1 fence\r\n"
                + CREDENTIALS
                + "\r\n");
  }

  @Test
  void anOptionsAboutTheWholeServerKeepsItsEmptyPathForTheLastProxy() throws Exception {
    AllowListProxy proxy = rig.start(through(head -> "HTTP/1.1 204 No Content\r\n\r\n"));
    rig.ask(proxy, "OPTIONS http://allowed.test HTTP/1.1\r\n\r\n");
    assertThat(heads.take()).startsWith("OPTIONS http://allowed.test HTTP/1.1\r\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"407 Who\r\nProxy-Authenticate: Basic", "503 No\r\nX-Squid-Error: ERR_DNS_FAIL 0"})
  void anUpstreamsErrorBecomes502AndItsPageIsWithheld(String status) throws Exception {
    AllowListProxy proxy = rig.start(through(head -> "HTTP/1.1 " + status + "\r\n\r\n" + head));

    for (String request : List.of(GET, Rig.connect("allowed.test:443"))) {
      assertThat(rig.ask(proxy, request))
          .startsWith("HTTP/1.1 502 ")
          .contains("answered " + status.substring(0, 3))
          .doesNotContain("Basic", "corp.test", "dummy");
      assertThat(rig.nextEvent().rule().orElseThrow()).doesNotContain("Basic", "dummy");
    }
  }

  @Test
  void anUpgradeGoesThroughATunnelThatNoCredentialsEnter() throws Exception {
    AllowListProxy proxy = rig.start(through(head -> ""));
    rig.route(
        "10.0.0.8:3128",
        rig.server(
            peer -> {
              for (String status : List.of("200 OK", "204 Declined", "204 No Content")) {
                heads.add(peer.readHead());
                peer.send("HTTP/1.1 " + status + "\r\n\r\n");
              }
            }));

    rig.ask(
        proxy,
        GET.replace("\r\n\r\n", "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n") + GET);

    assertThat(heads.take()).startsWith("CONNECT allowed.test:80 ").contains(CREDENTIALS);
    assertThat(heads.take()).startsWith("GET /a ").contains("websocket").doesNotContain("Basic");
    assertThat(heads.take()).startsWith("GET /a ").doesNotContain("Basic");
  }

  @Test
  void traceIsNotSentWhereItCouldEchoTheCredentials() throws Exception {
    AllowListProxy proxy = rig.start(through(head -> "HTTP/1.1 204 No Content\r\n\r\n"));

    assertThat(rig.ask(proxy, GET.replace("GET", "TRACE"))).startsWith("HTTP/1.1 403 ");
    assertThat(rig.ask(proxy, GET.replace("GET", "trace"))).startsWith("HTTP/1.1 403 ");
    assertThat(heads).isEmpty();
    assertThat(rig.ask(proxy, GET)).startsWith("HTTP/1.1 204 ");
  }

  @Test
  void aDeadOrSilentUpstreamIsNeverBypassed() throws Exception {
    rig.origin(443, Peer::echo);
    AllowListProxy proxy = rig.start(through(head -> "").connectTimeout(Duration.ofSeconds(2)));

    assertThat(rig.status(proxy, "allowed.test:443")).isEqualTo(504);
    rig.name("corp.test", "10.0.0.9");
    assertThat(rig.status(proxy, "allowed.test:443")).isEqualTo(502);
    assertThat(rig.dialled).containsExactly("10.0.0.8:3128", "10.0.0.9:3128");
  }

  @Test
  void aBypassedHostIsDialledDirectlyAndMeetsTheGuard() throws Exception {
    rig.origin(443, Peer::echo);
    AllowListProxy proxy = rig.start(through(head -> "", "allowed.test"));

    assertThat(rig.status(proxy, "allowed.test:443")).isEqualTo(200);
    rig.name("allowed.test", "10.0.0.1");
    assertThat(rig.status(proxy, "allowed.test:443")).isEqualTo(403);
    assertThat(rig.dialled).containsExactly(Rig.PUBLIC + ":443");
  }

  @Test
  void aLaunchFollowsTheHostsEnvironmentUnlessToldNotTo() throws Exception {
    through(head -> "HTTP/1.1 200 OK\r\n\r\nupstream");
    rig.origin(443, peer -> peer.send("direct"));
    ProxyRequest request =
        new RequestBuilder(HostRules.of(List.of(HostPattern.parse("allowed.test")), List.of()))
            .resolver(rig::resolve)
            .hostEnvironment(Map.of("HTTPS_PROXY", CORP))
            .build();
    AllowListProxy.Builder builder = AllowListProxy.builder().dialer(rig::dial);
    ProxyProvider.Session following = rig.own(((ProxyProvider) builder.toEgress()).open(request));
    ProxyProvider.Session direct =
        rig.own(((ProxyProvider) builder.noUpstream().toEgress()).open(request));

    assertThat(
            rig.client(following.address())
                .send(Rig.connect("allowed.test:443"))
                .halfClose()
                .readAll())
        .endsWith("upstream");
    assertThat(
            rig.client(direct.address())
                .send(Rig.connect("allowed.test:443"))
                .halfClose()
                .readAll())
        .endsWith("direct");
  }

  @ParameterizedTest
  @CsvSource({
    "a.test:1, true",
    "x.a.test:1, true",
    "xa.test:1, false",
    "b.test:1, true",
    "x.b.test:1, true",
    "x.c.test:1, true",
    "d.test:8080, true",
    "x.d.test:8080, true",
    "d.test:1, false",
    "10.1.2.3:1, true",
    "11.1.2.3:1, false",
    "[fd00::1]:1, true",
    "[fd00::2]:1, false",
    "localhost:1, true",
    "127.0.0.2:1, true",
    "e.test:1, false"
  })
  void noProxyIsReadInItsCommonForms(String target, boolean direct) throws Exception {
    Upstreams upstreams =
        Upstreams.fromEnvironment(
            Map.of(
                "all_proxy",
                "corp.test:3128",
                "NO_PROXY",
                "A.test, .b.test,*.c.test d.test:8080,,10.0.0.0/8,fd00::1"));
    assertThat(upstreams.select(Endpoint.parse(target), true) == null).isEqualTo(direct);
  }

  @Test
  void eachKindOfRequestHasItsVariable() throws Exception {
    Endpoint target = Endpoint.parse("a.test:1");
    Upstreams upstreams =
        Upstreams.fromEnvironment(
            Map.of(
                "https_proxy",
                "s.test:1",
                "HTTPS_PROXY",
                "x.test:1",
                "http_proxy",
                "",
                "HTTP_PROXY",
                "http://p.test",
                "ALL_PROXY",
                "socks5://unused.test",
                "no_proxy",
                "<local>"));

    assertThat(upstreams.select(target, true).endpoint()).hasToString("s.test:1");
    assertThat(upstreams.select(target, false).endpoint()).hasToString("p.test:80");
    assertThat(Upstreams.of("p.test", List.of("*")).select(target, true)).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "socks5://u:dummy@corp.test", "https://u:dummy@corp.test", "http://u:dummy",
            "http://u:dummy@", "http://u:dummy@/",
        "http://u:dummy%zz@corp.test", "http://u:dummy@corp.test:99999",
            "http://u:dummy@corp.test/proxy.pac", "http://", "/"
      })
  void aMalformedUrlIsAnErrorThatHidesThePassword(String url) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> AllowListProxy.builder().upstream(url))
        .withMessageContaining("http://[user:password@]host[:port]")
        .withMessageNotContaining("dummy")
        .withNoCause();
  }

  @Test
  void aProxyWillNotBeItsOwnUpstream() {
    assertThatIOException()
        .isThrownBy(() -> rig.start(rig.proxy().port(3128).upstream("localhost:3128")))
        .withMessageContaining("its own upstream");
  }
}

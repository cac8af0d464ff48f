package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.Endpoint;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The host list, expressions, monitor mode and the builder's checks. */
class RulesTest {
  @RegisterExtension final Rig rig = new Rig();

  private AllowListProxy.Builder rules() {
    return rig.proxy()
        .allowHost("exact.test")
        .allowHost("*.wild.test")
        .allowHost("port.test:443")
        .denyHost("bad.wild.test")
        .denyHost("exact.test:22")
        .denyHost("ci-13.test")
        .allowHostsMatching("ci-[0-9]+\\.test|mirror\\.test:443")
        .denyHostsMatching("SECRET-.*");
  }

  @ParameterizedTest
  @CsvSource({
    "exact.test, 443, ALLOWED, allow exact.test",
    "exact.test, 22, REFUSED, deny exact.test:22",
    "sub.exact.test, 443, REFUSED, not on the allow list",
    "a.b.wild.test, 443, ALLOWED, allow *.wild.test",
    "wild.test, 443, REFUSED, not on the allow list",
    "notwild.test, 443, REFUSED, not on the allow list",
    "BAD.wild.test., 443, REFUSED, deny bad.wild.test",
    "port.test, 443, ALLOWED, allow port.test:443",
    "port.test, 22, REFUSED, not on the allow list",
    "ci-7.test, 22, ALLOWED, allow /ci-[0-9]+\\.test|mirror\\.test:443/",
    "mirror.test, 443, ALLOWED, allow /ci-[0-9]+\\.test|mirror\\.test:443/",
    "mirror.test, 22, REFUSED, not on the allow list",
    "ci-7.test.other.test, 443, REFUSED, not on the allow list",
    "xmirror.test, 443, REFUSED, not on the allow list",
    "ci-13.test, 443, REFUSED, deny ci-13.test",
    "secret-1.wild.test, 443, REFUSED, deny /SECRET-.*/"
  })
  void explainAndTheProxyAgree(String host, int port, Verdict verdict, String rule)
      throws Exception {
    rig.origin(port, Peer::echo);
    rig.name(Endpoint.of(host, port).host(), Rig.PUBLIC);
    boolean allowed = verdict == Verdict.ALLOWED;
    AllowListProxy enforcing = rig.start(rules());

    assertThat(enforcing.explain(host, port))
        .extracting(Decision::verdict, Decision::rule)
        .containsExactly(verdict, rule);
    assertThat(rig.status(enforcing, host + ":" + port)).isEqualTo(allowed ? 200 : 403);
    assertNextEvent(verdict, rule);
    assertThat(rig.resolved).hasSize(allowed ? 1 : 0);
    assertThat(rig.dialled).hasSize(allowed ? 1 : 0);

    AllowListProxy monitoring = rig.start(rules().mode(Mode.MONITOR));
    Verdict observed = allowed ? Verdict.ALLOWED : Verdict.WOULD_REFUSE;
    assertThat(monitoring.explain(host, port).verdict()).isEqualTo(observed);
    assertThat(rig.status(monitoring, host + ":" + port)).isEqualTo(200);
    assertNextEvent(observed, rule);
  }

  private void assertNextEvent(Verdict verdict, String rule) throws InterruptedException {
    Event event = rig.nextEvent();
    assertThat(event.verdict()).isEqualTo(verdict);
    assertThat(event.rule()).contains(rule);
  }

  @Test
  void anAddressIsNotAllowedByTheNameThatItHas() throws Exception {
    rig.origin(443, Peer::echo);
    AllowListProxy proxy = rig.allowing("allowed.test", "localhost");

    assertThat(rig.status(proxy, "allowed.test:443")).isEqualTo(200);
    assertThat(rig.status(proxy, Rig.PUBLIC + ":443")).isEqualTo(403);
    assertThat(rig.status(proxy, "127.0.0.1:443")).isEqualTo(403);
    assertThat(rig.dialled).hasSize(1);
  }

  @Test
  void anExpressionThatWouldBacktrackForEverIsAnswered() throws Exception {
    AllowListProxy proxy = rig.start(rig.proxy().allowHostsMatching("(.*a){30}\\.test"));

    assertThat(proxy.explain("a".repeat(63) + ".test", 1).verdict()).isEqualTo(Verdict.ALLOWED);
    assertThat(proxy.explain("a".repeat(63) + ".text", 1).verdict()).isEqualTo(Verdict.REFUSED);
  }

  @Test
  void aRuleStaysTextInTheReasonHeader() throws Exception {
    AllowListProxy proxy = rig.start(rig.proxy().denyHostsMatching("a\\.test|\r\nInjected: 1"));
    assertThat(rig.ask(proxy, Rig.connect("a.test:1")))
        .contains("??Injected")
        .doesNotContain("\nInjected");
  }

  @Test
  void theTurkishLocaleChangesNothing() throws Exception {
    Locale before = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag("tr"));
    try {
      assertThat(rig.allowing("API.test").explain("api.TEST", 1).rule())
          .isEqualTo("allow api.test");
    } finally {
      Locale.setDefault(before);
    }
  }

  @Test
  void aBadSettingIsNamedWhereItIsGiven() {
    AllowListProxy.Builder builder = AllowListProxy.builder();
    Map<String, Runnable> settings =
        Map.of(
            "*.com", () -> builder.allowHost("*.com"),
            "(?=a)", () -> builder.allowHostsMatching("(?=a)"),
            "10.0.0.0/33", () -> builder.allowPrivateRange("10.0.0.0/33"),
            "0.0.0.0/0", () -> builder.allowPrivateRange("0.0.0.0/0"),
            "127.0.0.0/8", () -> builder.allowPrivateRange("127.0.0.0/8"),
            "10.*", () -> builder.upstream("http://corp.test", "10.*"),
            "65536", () -> builder.port(65_536),
            "maxConnections", () -> builder.maxConnections(0),
            "headTimeout", () -> builder.headTimeout(Duration.ZERO),
            "token", () -> builder.token(""));
    settings.forEach(
        (named, setting) ->
            assertThatIllegalArgumentException()
                .isThrownBy(setting::run)
                .withMessageContaining(named));
  }
}

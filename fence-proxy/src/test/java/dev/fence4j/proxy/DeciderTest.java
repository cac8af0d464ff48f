package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.proxy.internal.rules.DecisionCache;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeciderTest {
  private static final String TARGET = "allowed.test:443";

  @RegisterExtension final Rig rig = new Rig();
  private final List<String> asked = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Boolean> answer = new CompletableFuture<>();

  private AllowListProxy.Builder asking() throws IOException {
    rig.origin(443, Peer::echo);
    rig.origin(22, Peer::echo);
    rig.name("listed.test", Rig.PUBLIC);
    return rig.proxy()
        .allowHost("listed.test")
        .decider(
            question -> {
              asked.add(question.host());
              return answer;
            });
  }

  @ParameterizedTest
  @CsvSource({"true, 200, approved by the decider", "false, 403, declined", ", 403, declined"})
  void oneQuestionServesEveryRequestForAHost(Boolean approved, int status, String rule)
      throws Exception {
    AllowListProxy proxy = rig.start(asking());
    List<Peer> waiting =
        List.of(
            rig.client(proxy).send(Rig.connect(TARGET)),
            rig.client(proxy).send(Rig.connect("ALLOWED.test:22")));
    Rig.await(() -> !asked.isEmpty());
    assertThat(rig.status(proxy, "listed.test:443")).as("others go on meanwhile").isEqualTo(200);
    assertThat(rig.resolved).containsExactly("listed.test");

    answer.complete(approved);

    for (Peer client : waiting) {
      assertThat(client.readHead()).startsWith("HTTP/1.1 " + status);
    }
    assertThat(rig.status(proxy, TARGET)).isEqualTo(status);
    assertThat(proxy.explain("allowed.test", 443).rule()).contains(rule);
    assertThat(asked).containsExactly("allowed.test");
  }

  @Test
  void aQuestionNamesTheLaunchThatAsks() throws Exception {
    ProxyProvider egress =
        (ProxyProvider)
            AllowListProxy.builder()
                .noUpstream()
                .decider(
                    question -> {
                      asked.add(question.launchId().orElse("none"));
                      return CompletableFuture.completedFuture(false);
                    })
                .toEgress();
    RequestBuilder request =
        new RequestBuilder(HostRules.of(List.of(HostPattern.parse("other.test")), List.of()))
            .resolver(rig::resolve);
    for (ProxyRequest each : List.of(request.build(), request.launchId("one").build())) {
      ProxyProvider.Session session = rig.own(egress.open(each));
      assertThat(rig.client(session.address()).send(Rig.connect(TARGET)).readHead())
          .startsWith("HTTP/1.1 403 ");
    }
    assertThat(asked).containsExactly("none", "one");
  }

  @Test
  void aLaunchWithNoHostsIgnoresTheDeciderAndTheExpressions() throws Exception {
    ProxyProvider egress =
        (ProxyProvider)
            AllowListProxy.builder()
                .noUpstream()
                .allowHostsMatching("matched\\.test")
                .decider(question -> CompletableFuture.completedFuture(asked.add(question.host())))
                .toEgress();
    List<String> resolved = new CopyOnWriteArrayList<>();
    for (List<HostPattern> hosts :
        List.of(List.<HostPattern>of(), List.of(HostPattern.parse("other.test")))) {
      RequestBuilder request =
          new RequestBuilder(HostRules.of(hosts, List.of()))
              .launchId("one")
              .resolver(
                  name -> {
                    resolved.add(name);
                    throw new UnknownHostException(name);
                  });
      ProxyProvider.Session session = rig.own(egress.open(request.build()));
      for (String target : List.of("matched.test:443", "asked.test:443")) {
        assertThat(rig.client(session.address()).send(Rig.connect(target)).readHead())
            .startsWith(hosts.isEmpty() ? "HTTP/1.1 403 " : "HTTP/1.1 502 ");
      }
    }
    assertThat(asked).containsExactly("asked.test");
    assertThat(resolved).containsExactly("matched.test", "asked.test");
  }

  @Test
  void silenceRefusesAndALateAnswerServesLaterRequests() throws Exception {
    AllowListProxy proxy = rig.start(asking().deciderTimeout(Duration.ofMillis(100)));

    assertThat(rig.ask(proxy, Rig.connect(TARGET)))
        .startsWith("HTTP/1.1 403 ")
        .contains("did not answer in time");
    answer.complete(true);
    Rig.await(() -> rig.status(proxy, TARGET) == 200);
    assertThat(asked).hasSize(1);
  }

  @Test
  void aDeciderThatThrowsOrBlocksRefuses() throws Exception {
    Decider throwing =
        question -> {
          throw new IllegalStateException("expected by the test");
        };
    Decider blocking = question -> CompletableFuture.completedFuture(answer.join());

    assertThat(rig.ask(rig.start(asking().decider(throwing)), Rig.connect(TARGET)))
        .startsWith("HTTP/1.1 403 ")
        .contains("decider failed");
    assertThat(
            rig.status(
                rig.start(asking().decider(blocking).deciderTimeout(Duration.ofMillis(100))),
                TARGET))
        .isEqualTo(403);
    answer.complete(true);
    assertThat(rig.status(rig.start(asking().decider(blocking)), TARGET)).isEqualTo(200);
  }

  @Test
  void itOverridesNeitherADenyNorTheGuard() throws Exception {
    answer.complete(true);
    rig.name("inner.test", "10.0.0.1");
    AllowListProxy proxy = rig.start(asking().denyHost("allowed.test:22").denyHost("bad.test"));

    assertThat(rig.status(proxy, TARGET)).isEqualTo(200);
    for (String target :
        List.of("allowed.test:22", "bad.test:443", "169.254.169.254:80", "inner.test:443")) {
      assertThat(rig.status(proxy, target)).as(target).isEqualTo(403);
    }
    assertThat(asked).containsExactly("allowed.test", "inner.test");
    assertThat(rig.dialled).hasSize(1);
  }

  @Test
  void monitorAsksNobody() throws Exception {
    assertThat(rig.status(rig.start(asking().mode(Mode.MONITOR)), TARGET)).isEqualTo(200);
    assertThat(asked).isEmpty();
  }

  @Test
  void closingRefusesARequestThatStillWaits() throws Exception {
    AllowListProxy proxy = rig.start(asking());
    Peer client = rig.client(proxy).send(Rig.connect(TARGET));
    Rig.await(() -> !asked.isEmpty());

    proxy.close();

    assertThat(rig.events).singleElement().extracting(Event::verdict).isEqualTo(Verdict.REFUSED);
    assertThat(client.readAll()).isEmpty();
  }

  @Test
  void questionsAreLimited() throws Exception {
    answer.complete(false);
    AllowListProxy proxy = rig.start(asking());
    for (int i = 0; i < DecisionCache.MAX_HOSTS + 5; i++) {
      assertThat(rig.status(proxy, "h" + i + ".test:443")).isEqualTo(403);
    }
    assertThat(asked).hasSize(DecisionCache.MAX_HOSTS);
  }
}

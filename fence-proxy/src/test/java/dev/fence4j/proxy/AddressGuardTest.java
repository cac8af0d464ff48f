package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.Mode;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.proxy.internal.io.Loop;
import dev.fence4j.proxy.internal.io.Sockets;
import dev.fence4j.proxy.internal.rules.AddressGuard;
import dev.fence4j.shaded.guava.net.InetAddresses;
import dev.fence4j.spi.Resolver;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The resolver is a table and the dialer a recorder: no address here is ever contacted. */
class AddressGuardTest {
  private static final String TARGET = "allowed.test:443";

  @RegisterExtension final Rig rig = new Rig();

  @BeforeEach
  void serve() throws IOException {
    rig.origin(443, Peer::echo);
  }

  @ParameterizedTest
  @CsvSource({
    "127.0.0.1, loopback",
    "127.9.9.9, loopback",
    "::1, loopback",
    "0.0.0.0, unspecified",
    "::, unspecified",
    "169.254.1.1, link-local",
    "fe80::1, link-local",
    "169.254.169.254, metadata",
    "100.100.100.200, metadata",
    "168.63.129.16, metadata",
    "fd00:ec2::254, metadata",
    "224.0.0.1, multicast",
    "ff02::1, multicast",
    "255.255.255.255, broadcast",
    "10.1.2.3, private",
    "172.16.0.1, private",
    "172.31.255.255, private",
    "192.168.1.1, private",
    "100.64.0.1, private",
    "198.18.0.1, private",
    "fd12::1, private",
    "::a01:203, private",
    "64:ff9b::a9fe:a9fe, metadata",
    "2002:7f00:1::1, loopback",
    "::ffff:0:a01:203, private",
    "2001:0:cb00:7107::f5fe:fdfc, private",
    "2001:db8::5efe:a01:203, private",
    "2002:cb00:7107::5efe:a01:203, private"
  })
  void aGuardedAnswerIsRefusedByClassUnlessListed(String address, String kind) throws Exception {
    rig.name("allowed.test", address);
    String literal = Endpoint.of(address, 443).toString();

    String reply =
        rig.ask(
            rig.allowing("allowed.test", Endpoint.of(address, 444).toString()),
            Rig.connect(TARGET));

    assertThat(reply)
        .startsWith("HTTP/1.1 403 ")
        .contains(kind, "list its IP address")
        .doesNotContain(address);
    Event event = rig.nextEvent();
    assertThat(event.verdict()).isEqualTo(Verdict.REFUSED);
    assertThat(event.rule().orElseThrow()).contains(kind).doesNotContain(address);
    assertThat(rig.dialled).isEmpty();

    rig.route(literal, rig.server(Peer::echo));
    assertThat(rig.status(rig.allowing("allowed.test", literal), TARGET)).isEqualTo(200);
    assertThat(rig.dialled).containsExactly(literal);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "172.15.255.255",
        "172.32.0.0",
        "100.128.0.0",
        "2001:db8::1",
        "64:ff9b::cb00:7107"
      })
  void aPublicAnswerPasses(String address) throws Exception {
    rig.name("allowed.test", address);
    rig.route(Endpoint.of(address, 443).toString(), rig.server(Peer::echo));
    assertThat(rig.status(rig.allowing("allowed.test"), TARGET)).isEqualTo(200);
  }

  @Test
  void aMappedAnswerIsJudgedAsIpv4() throws Exception {
    InetAddress mapped =
        Inet6Address.getByAddress(
            null, HexFormat.of().parseHex("00000000000000000000ffff7f000001"), 0);
    AllowListProxy proxy =
        rig.start(rig.proxy().allowHost("allowed.test").resolver(name -> List.of(mapped)));

    assertThat(rig.ask(proxy, Rig.connect(TARGET)))
        .startsWith("HTTP/1.1 403 ")
        .contains("loopback");
  }

  @ParameterizedTest
  @CsvSource({"10.20.3.4, 200", "10.21.3.4, 403", "100.100.100.199, 200", "100.100.100.200, 403"})
  void aPrivateRangeOpensItselfButNoMetadataInIt(String address, int status) throws Exception {
    rig.name("allowed.test", address);
    rig.route(address + ":443", rig.server(Peer::echo));
    AllowListProxy proxy =
        rig.start(
            rig.proxy()
                .allowHost("allowed.test")
                .allowPrivateRange("10.20.0.0/16")
                .allowPrivateRange("100.64.0.0/10"));

    assertThat(rig.status(proxy, TARGET)).isEqualTo(status);
    assertThat(rig.status(proxy, address + ":443")).as("a range lists no host").isEqualTo(403);
  }

  @ParameterizedTest
  @CsvSource({
    "64:ff9b:1::cb00:7107, 200",
    "64:ff9b:1:0:cb:71:700:0, 200",
    "64:ff9b:1::a9fe:a9fe, 403",
    "64:ff9b:1::a01:203, 403"
  })
  void aLocalNat64RangeOpensNoGuardedIpv4Address(String address, int status) throws Exception {
    rig.name("allowed.test", address);
    rig.route(Endpoint.of(address, 443).toString(), rig.server(Peer::echo));
    AllowListProxy proxy =
        rig.start(rig.proxy().allowHost("allowed.test").allowPrivateRange("64:ff9b:1::/48"));

    assertThat(rig.status(proxy, TARGET)).isEqualTo(status);
  }

  @Test
  void thisMachinesOwnAddressIsRefusedUnlessListed() {
    InetAddress own = InetAddresses.forString(Rig.PUBLIC);
    HostRules rules = HostRules.of(List.of(HostPattern.parse(Rig.PUBLIC + ":80")), List.of());
    AddressGuard guard = new AddressGuard(rules, List.of(), own::equals);

    assertThat(guard.refusal(Endpoint.parse(TARGET), own).rule()).contains("own address");
    assertThat(guard.refusal(Endpoint.parse("allowed.test:80"), own)).isNull();
    assertThat(AddressGuard.isOnAnInterface(Sockets.LOOPBACK_V4)).isTrue();
    assertThat(AddressGuard.isOnAnInterface(own)).isFalse();
  }

  @Test
  void oneLookUpOffTheLoopThenEachRemainingAddressInTurn() throws Exception {
    rig.name("allowed.test", "10.0.0.1", "203.0.113.1", "127.0.0.1", Rig.PUBLIC, "203.0.113.2");
    AtomicBoolean onLoop = new AtomicBoolean(true);
    Resolver resolver =
        name -> {
          onLoop.set(Loop.isCurrentThread());
          return rig.resolve(name);
        };

    assertThat(
            rig.status(rig.start(rig.proxy().allowHost("allowed.test").resolver(resolver)), TARGET))
        .isEqualTo(200);

    assertThat(rig.dialled).containsExactly("203.0.113.1:443", Rig.PUBLIC + ":443");
    assertThat(rig.resolved).containsExactly("allowed.test");
    assertThat(onLoop).isFalse();
  }

  @Test
  void aGuardedAddressIsNoFallbackForADeadOne() throws Exception {
    rig.name("allowed.test", "203.0.113.1", "10.0.0.1");
    rig.route("10.0.0.1:443", rig.server(Peer::echo));

    assertThat(rig.status(rig.allowing("allowed.test"), TARGET)).isEqualTo(502);
    assertThat(rig.dialled).containsExactly("203.0.113.1:443");
  }

  @Test
  void aNameThatChangesItsAnswerIsScreenedAgain() throws Exception {
    AllowListProxy proxy = rig.allowing("allowed.test");
    assertThat(rig.status(proxy, TARGET)).isEqualTo(200);
    rig.name("allowed.test", "127.0.0.1");
    assertThat(rig.status(proxy, TARGET)).isEqualTo(403);
  }

  @ParameterizedTest
  @ValueSource(strings = {"203.0.113.9", "64:ff9b::cb00:7109"})
  void aDeniedAddressStopsANameThatHasIt(String answer) throws Exception {
    rig.name("allowed.test", Rig.PUBLIC, answer);

    assertThat(
            rig.ask(
                rig.start(rig.proxy().allowHost("allowed.test").denyHost("203.0.113.9")),
                Rig.connect(TARGET)))
        .startsWith("HTTP/1.1 403 ")
        .contains("denied address")
        .doesNotContain("203.0.113");
    assertThat(rig.dialled).isEmpty();
    assertThat(
            rig.status(
                rig.start(rig.proxy().allowHost("allowed.test").denyHost("203.0.113.9:22")),
                TARGET))
        .isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({
    "203.0.113.7:443, 200",
    "169.254.169.254:80, 403",
    "127.0.0.1:80, 403",
    "localhost:80, 403"
  })
  void anExpressionDoesNotLiftTheGuard(String target, int status) throws Exception {
    assertThat(rig.status(rig.start(rig.proxy().allowHostsMatching(".*")), target))
        .isEqualTo(status);
    assertThat(rig.dialled).isSubsetOf(Rig.PUBLIC + ":443");
  }

  @Test
  void monitorGoesAheadAndSaysThatTheGuardWouldRefuse() throws Exception {
    rig.name("allowed.test", "10.0.0.1", "203.0.113.1");
    rig.route("10.0.0.1:443", rig.server(Peer::echo));

    assertThat(
            rig.status(rig.start(rig.proxy().allowHost("allowed.test").mode(Mode.MONITOR)), TARGET))
        .isEqualTo(200);

    assertThat(rig.dialled).containsExactly("203.0.113.1:443", "10.0.0.1:443");
    Event event = rig.nextEvent();
    assertThat(event.verdict()).isEqualTo(Verdict.WOULD_REFUSE);
    assertThat(event.rule().orElseThrow()).contains("private", "allowPrivateRange");
  }
}

package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.proxy.internal.io.Sockets;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code CONNECT}: the bytes, the two directions, and origins that do not answer. */
class TunnelTest {
  private static final String TARGET = "allowed.test:443";

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;

  private AllowListProxy start(boolean unix) throws IOException {
    AllowListProxy.Builder builder = rig.proxy().allowHost(TARGET);
    return rig.start(unix ? builder.unixSocket(folder.resolve("s")) : builder);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void concurrentTunnelsCarryTheirOwnBytesAndCountThem(boolean unix) throws Exception {
    rig.origin(443, Peer::echo);
    AllowListProxy proxy = start(unix);
    int size = 8 << 20;
    List<FutureTask<Boolean>> transfers = new ArrayList<>();
    for (int seed = 0; seed < 4; seed++) {
      byte[] data = new byte[size];
      new Random(seed).nextBytes(data);
      Peer client = rig.tunnel(proxy, TARGET);
      Rig.background(() -> client.send(data).halfClose());
      transfers.add(Rig.background(() -> client.readAll().equals(new String(data, ISO_8859_1))));
    }
    for (FutureTask<Boolean> identical : transfers) {
      assertThat(identical.get()).isTrue();
      Event event = rig.nextEvent();
      assertThat(List.of(event.bytesSent(), event.bytesReceived())).containsOnly((long) size);
      assertThat(event.duration()).isPositive();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void earlyBytesAndAFinGetALateReply(boolean unix) throws Exception {
    rig.origin(
        443,
        peer -> {
          String question = peer.readAll();
          Thread.sleep(100);
          peer.send("late " + question);
        });

    assertThat(rig.ask(start(unix), Rig.connect(TARGET) + "early")).endsWith("\r\n\r\nlate early");
    assertThat(rig.nextEvent())
        .extracting(Event::bytesSent, Event::bytesReceived)
        .containsExactly(5L, 10L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theClientMaySendAfterTheOriginsFin(boolean unix) throws Exception {
    CompletableFuture<String> received = new CompletableFuture<>();
    rig.origin(443, peer -> received.complete(peer.send("bye").halfClose().readAll()));
    Peer client = rig.tunnel(start(unix), TARGET);

    assertThat(client.readAll()).isEqualTo("bye");
    client.send("still here").halfClose();
    assertThat(received.get()).isEqualTo("still here");
  }

  @Test
  void aDeadOriginGets502() throws Exception {
    rig.origin(443, Peer::echo);
    // Bound and not listening, so the port is refused and cannot be given to anyone else.
    SocketChannel dead =
        rig.own(SocketChannel.open().bind(new InetSocketAddress(Sockets.LOOPBACK_V4, 0)));
    rig.route(Rig.PUBLIC + ":80", dead.socket().getLocalPort());
    AllowListProxy proxy = rig.allowing("allowed.test", "missing.test");

    assertThat(rig.ask(proxy, Rig.connect("allowed.test:80")))
        .startsWith("HTTP/1.1 502 ")
        .contains("refused the connection")
        .doesNotContain(Rig.PUBLIC);
    Event event = rig.nextEvent();
    assertThat(event.verdict()).isEqualTo(Verdict.ALLOWED);
    assertThat(event.rule())
        .contains("allow allowed.test; failed: the host refused the connection");
    assertThat(rig.ask(proxy, "GET http://missing.test/ HTTP/1.1\r\n\r\n"))
        .startsWith("HTTP/1.1 502 ")
        .contains("does not resolve");
    assertThat(rig.status(proxy, TARGET)).isEqualTo(200);
  }

  @Test
  void aSilentAddressGets504OrYieldsToTheNext() throws Exception {
    rig.origin(443, Peer::echo);
    rig.route("203.0.113.1:443", silentPort());
    rig.name("silent.test", "203.0.113.1");
    rig.name("allowed.test", "203.0.113.1", Rig.PUBLIC);
    AllowListProxy proxy =
        rig.start(
            rig.proxy()
                .allowHost("silent.test")
                .allowHost(TARGET)
                .connectTimeout(Duration.ofSeconds(1)));

    assertThat(rig.status(proxy, "silent.test:443")).isEqualTo(504);
    assertThat(rig.status(proxy, TARGET)).isEqualTo(200);
  }

  @Test
  void aSilentAddressGets504ThoughTheNextHasNoRoute() throws Exception {
    rig.route("203.0.113.1:443", silentPort());
    rig.name("allowed.test", "203.0.113.1", "2001:db8::1");
    Dialer withoutIpv6 =
        address -> {
          if (address.getAddress() instanceof Inet6Address) {
            throw new SocketException("Network is unreachable");
          }
          return rig.dial(address);
        };
    AllowListProxy proxy =
        rig.start(
            rig.proxy()
                .allowHost(TARGET)
                .dialer(withoutIpv6)
                .connectTimeout(Duration.ofSeconds(1)));

    assertThat(rig.status(proxy, TARGET)).isEqualTo(504);
  }

  /** A listener whose queue is full, so that the kernel ignores further attempts. */
  private int silentPort() throws IOException {
    ServerSocketChannel listener = rig.listener(1);
    for (int i = 0; i < 8; i++) {
      rig.own(Dialer.system().dial((InetSocketAddress) listener.getLocalAddress()));
    }
    return listener.socket().getLocalPort();
  }
}

package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.fence4j.Event;
import dev.fence4j.Event.Verdict;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.proxy.internal.DefaultEgress;
import dev.fence4j.proxy.internal.io.Sockets;
import dev.fence4j.shaded.guava.base.Splitter;
import dev.fence4j.spi.Egress;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a sandbox relies on. */
class EgressTest {
  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;
  private final ProxyProvider egress =
      (ProxyProvider) ServiceLoader.load(Egress.class).findFirst().orElseThrow();

  private RequestBuilder request(String... allowed) {
    return new RequestBuilder(
            HostRules.of(Stream.of(allowed).map(HostPattern::parse).toList(), List.of()))
        .address(UnixDomainSocketAddress.of(folder.resolve("s")))
        .resolver(rig::resolve)
        .listener(rig.events::add);
  }

  private String ask(ProxyProvider.Session session, String request) throws IOException {
    return rig.client(session.address()).send(request).halfClose().readAll();
  }

  @ParameterizedTest
  @CsvSource({"localhost,127.0.0.1", "127.0.0.1,localhost"})
  void aListedLoopbackEntryIsReachedAndItsOtherSpellingIsNot(String listed, String other)
      throws Exception {
    int port = rig.server(Peer::echo);
    ProxyProvider.Session session = rig.own(egress.open(request(listed + ":" + port).build()));

    assertThat(ask(session, Rig.connect(listed + ":" + port) + "early"))
        .startsWith("HTTP/1.1 200 ")
        .endsWith("\r\n\r\nearly");
    assertThat(ask(session, Rig.connect(other + ":" + port))).startsWith("HTTP/1.1 403 ");
    assertThat(rig.accepted).hasValue(1);
    assertThat(rig.resolved).isEmpty();
  }

  @Test
  void aNameReachesLoopbackOnlyBesideItsLiteral() throws Exception {
    int port =
        rig.server(peer -> peer.send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok").readAll());
    rig.name("allowed.test", "127.0.0.1");
    String get = "GET http://allowed.test:" + port + "/ HTTP/1.1\r\n\r\n";

    try (ProxyProvider.Session session =
        egress.open(request("allowed.test", "localhost").build())) {
      assertThat(ask(session, get)).startsWith("HTTP/1.1 403 ");
    }
    try (ProxyProvider.Session session =
        egress.open(request("allowed.test", "127.0.0.1:" + port).build())) {
      assertThat(ask(session, get)).startsWith("HTTP/1.1 200 ").endsWith("ok");
    }
    assertThat(rig.accepted).hasValue(1);
  }

  @Test
  void aRefusalIsReportedBeforeItsReplyAndIsNeverResolved() throws Exception {
    CompletableFuture<Peer> client = new CompletableFuture<>();
    CompletableFuture<Integer> bytesAtEvent = new CompletableFuture<>();
    Consumer<Event> listener =
        event -> {
          rig.events.add(event);
          try {
            bytesAtEvent.complete(client.join().channel.socket().getInputStream().available());
          } catch (IOException e) {
            bytesAtEvent.completeExceptionally(e);
          }
        };
    ProxyProvider.Session session =
        rig.own(
            egress.open(
                request("allowed.test")
                    .address(new InetSocketAddress(Sockets.LOOPBACK_V4, 0))
                    .listener(listener)
                    .build()));
    client.complete(rig.client(session.address()));

    client.join().send(Rig.connect("Other.Test.:443"));

    assertThat(bytesAtEvent.get()).isZero();
    assertThat(client.join().readAll())
        .startsWith("HTTP/1.1 403 ")
        .contains("\r\nX-Fence-Reason: not on the allow list\r\n")
        .endsWith("Fence refused other.test:443: not on the allow list\n");
    Event event = rig.nextEvent();
    assertThat(event.target()).isEqualTo("other.test:443");
    assertThat(event.operation()).isEqualTo(Event.CONNECT);
    assertThat(event.source()).isEqualTo(Event.Source.PROXY);
    assertThat(event.verdict()).isEqualTo(Verdict.REFUSED);
    assertThat(rig.resolved).isEmpty();
  }

  @Test
  void closeEndsTunnelsDeliversTheirEventsAndRemovesTheSocket() throws Exception {
    CountDownLatch originSawReset = new CountDownLatch(1);
    int port =
        rig.server(
            peer -> {
              assertThatIOException().isThrownBy(peer::echo);
              originSawReset.countDown();
            });
    ProxyProvider.Session session = egress.open(request("localhost").build());
    Peer client = rig.client(session.address()).send(Rig.connect("localhost:" + port) + "abc");
    client.readThrough("abc");

    session.close();

    assertThat(rig.events).singleElement().extracting(Event::bytesSent).isEqualTo(3L);
    assertThat(client.readAll()).isEmpty();
    originSawReset.await();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aMalformedUpstreamFailsTheLaunch() throws Exception {
    assertThatIOException()
        .isThrownBy(
            () ->
                egress.open(
                    request()
                        .hostEnvironment(Map.of("HTTPS_PROXY", "http://u:dummy@corp:80x"))
                        .build()))
        .withMessageContaining("HTTPS_PROXY")
        .withMessageNotContaining("dummy");
    assertThat(folder).isEmptyDirectory();

    egress
        .open(request().hostEnvironment(Map.of("HTTPS_PROXY", "http://u:dummy@corp:80")).build())
        .close();
  }

  @Test
  void itListensOnLoopbackAlone() {
    assertThatIOException()
        .isThrownBy(() -> egress.open(request().address(new InetSocketAddress(0)).build()))
        .withMessageContaining("loopback");
  }

  @Test
  void aConfiguredEgressKeepsItsSettings() throws Exception {
    rig.origin(443, Peer::echo);
    ProxyProvider configured =
        (ProxyProvider)
            AllowListProxy.builder()
                .allowHostsMatching("allowed\\..*")
                .dialer(rig::dial)
                .toEgress();
    ProxyProvider.Session session = rig.own(configured.open(request().build()));

    assertThat(ask(session, Rig.connect("allowed.test:443"))).startsWith("HTTP/1.1 200 ");
    assertThat(ask(session, Rig.connect("other.test:443"))).startsWith("HTTP/1.1 403 ");
  }

  @Test
  void anEgressRefusesSettingsThatItWouldDrop() {
    assertThatIllegalStateException()
        .isThrownBy(() -> AllowListProxy.builder().denyHost("a.test").token("dummy").toEgress())
        .withMessageContainingAll("denyHost", "token", "Policy");
  }

  @Test
  void discoveryLoadsNoNetty() throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparator).split(System.getProperty("java.class.path"))) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    List<String> loaded = new CopyOnWriteArrayList<>();
    try (URLClassLoader fresh =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            loaded.add(name);
            return super.findClass(name);
          }
        }) {
      assertThat(ServiceLoader.load(fresh.loadClass(Egress.class.getName()), fresh).findFirst())
          .isPresent();
    }
    assertThat(loaded)
        .contains(DefaultEgress.class.getName())
        .noneMatch(name -> name.contains(".netty."));
  }
}

package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event.Verdict;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.proxy.internal.io.Budget;
import dev.fence4j.proxy.internal.io.Loop;
import dev.fence4j.proxy.internal.io.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a client cannot use up. */
class LimitsTest {
  private static final String TARGET = "allowed.test:80";
  private static final long ENDLESS = 1L << 30;

  /** Above what four kernel socket buffers hold, and far below {@link #ENDLESS}. */
  private static final long STALLED = 128L << 20;

  @RegisterExtension final Rig rig = new Rig();
  private final AtomicLong poured = new AtomicLong();

  @Test
  void aHeadHasOneDeadlineHoweverItDrips() throws Exception {
    rig.origin(80, Peer::echo);
    AllowListProxy proxy =
        rig.start(rig.proxy().allowHost(TARGET).headTimeout(Duration.ofSeconds(2)));
    Peer tunnel = rig.tunnel(proxy, TARGET);
    Peer silent = rig.client(proxy);
    Peer socks = rig.client(proxy).send(SocksTest.HELLO);
    Peer dripping = rig.client(proxy).send("CONNECT " + TARGET + " HTTP/1.1\r\nA: ");
    Rig.background(
        () -> {
          while (true) {
            dripping.send("a");
            Thread.sleep(50);
          }
        });

    assertThat(dripping.readHead()).startsWith("HTTP/1.1 408 ");
    assertThat(silent.readAll()).startsWith("HTTP/1.1 408 ");
    assertThat(socks.readAll()).isEqualTo("\5\0");
    assertThat(tunnel.send("idle but open").read(13)).isEqualTo("idle but open");
  }

  @Test
  void aSlowResponseIsAwaitedAndThenAnIdleConnectionClosesQuietly() throws Exception {
    rig.origin(
        80,
        peer -> {
          peer.readHead();
          Thread.sleep(2_500);
          peer.send("HTTP/1.1 204 No Content\r\n\r\n").readAll();
        });
    Duration limit = Duration.ofSeconds(2);
    AllowListProxy proxy =
        rig.start(rig.proxy().allowHost(TARGET).headTimeout(limit).connectTimeout(limit));

    assertThat(rig.client(proxy).send("GET http://allowed.test/ HTTP/1.1\r\n\r\n").readAll())
        .isEqualTo("HTTP/1.1 204 No Content\r\nVia: 1.1 fence\r\n\r\n");
  }

  @Test
  void beyondTheCapComes503ForThatProxyAlone() throws Exception {
    rig.origin(80, Peer::echo);
    AllowListProxy proxy = rig.start(rig.proxy().allowHost(TARGET).maxConnections(2));
    Peer first = rig.tunnel(proxy, TARGET);
    rig.tunnel(proxy, TARGET);

    assertThat(rig.ask(proxy, Rig.connect(TARGET)))
        .startsWith("HTTP/1.1 503 ")
        .contains("limit of 2");
    assertThat(rig.nextEvent().verdict()).isEqualTo(Verdict.REFUSED);
    assertThat(rig.ask(proxy, SocksTest.HELLO + SocksTest.request("allowed.test", 80)))
        .startsWith("\5\0\5\1");
    assertThat(rig.dialled).hasSize(2);
    assertThat(rig.status(rig.allowing(TARGET), TARGET)).isEqualTo(200);
    first.halfClose().readAll();
    assertThat(rig.status(proxy, TARGET)).isEqualTo(200);
  }

  @Test
  void clientsThatWaitForTheir503AreLimitedToo() throws Exception {
    AllowListProxy proxy = rig.start(rig.proxy().maxConnections(1));
    Peer last = null;
    for (int i = 0; i < 1 + Server.MAX_REJECTED; i++) {
      last = rig.client(proxy);
    }
    assertThat(rig.client(proxy).readAll()).isEmpty();
    assertThat(last.send(Rig.connect(TARGET)).readHead()).startsWith("HTTP/1.1 503 ");
  }

  @Test
  void stuckLookUpsGet504AndStarveNoOtherProxy() throws Exception {
    rig.origin(80, Peer::echo);
    CompletableFuture<List<InetAddress>> never = new CompletableFuture<>();
    AtomicInteger started = new AtomicInteger();
    AllowListProxy proxy =
        rig.start(
            rig.proxy()
                .allowHost(TARGET)
                .connectTimeout(Duration.ofMillis(500))
                .resolver(
                    name -> {
                      started.incrementAndGet();
                      return never.join();
                    }));
    List<Peer> clients = new ArrayList<>();
    for (int i = 0; i < 3 * Server.MAX_WORKERS; i++) {
      clients.add(rig.client(proxy).send(Rig.connect(TARGET)));
    }

    assertThat(rig.status(rig.allowing(TARGET), TARGET)).isEqualTo(200);
    for (Peer client : clients) {
      assertThat(client.readHead()).startsWith("HTTP/1.1 504 ");
    }
    assertThat(started).hasValue(Server.MAX_WORKERS);
    never.complete(List.of());
  }

  @ParameterizedTest
  @ValueSource(strings = {"CONNECT allowed.test:80", "GET http://allowed.test/"})
  void aClientThatDoesNotReadStopsTheOrigin(String line) throws Exception {
    rig.origin(80, peer -> pour(peer.send("HTTP/1.1 200 OK\r\n\r\n")));
    Server server = open();
    assertStallsUntilRead(server, rig.client(server.address()).send(line + " HTTP/1.1\r\n\r\n"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CONNECT allowed.test:80 HTTP/1.1",
        "PUT http://allowed.test/ HTTP/1.1\r\nContent-Length: " + ENDLESS
      })
  void anOriginThatDoesNotReadStopsTheClient(String head) throws Exception {
    ServerSocketChannel listener = rig.listener(1);
    rig.name("allowed.test", Rig.PUBLIC);
    rig.route(Rig.PUBLIC + ":80", listener.socket().getLocalPort());
    Server server = open();
    Peer client = rig.client(server.address()).send(head + "\r\n\r\n");
    Rig.background(() -> pour(client));
    assertStallsUntilRead(server, rig.own(new Peer(listener.accept())));
  }

  @Test
  void aClientIsStoppedWhileItsRequestWaits() throws Exception {
    Server server = open();
    Peer client = rig.client(server.address()).send(Rig.connect("undecided.test:80"));
    Rig.background(() -> pour(client));
    assertStalls(server);
  }

  @Test
  void manyStalledClientsShareOneBudgetAndReturnIt() throws Exception {
    Server server = open();
    List<SocketChannel> clients = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      clients.add(rig.client(server.address()).send(Rig.connect("undecided.test:80")).channel);
    }
    // With the loop held, each client's next read finds as much waiting as the kernel will keep.
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    Loop.execute(release::join);
    try {
      for (SocketChannel client : clients) {
        client.configureBlocking(false);
        client.write(ByteBuffer.allocate(Budget.MAX_READ));
      }
    } finally {
      release.complete(true);
    }
    Rig.await(() -> held(server) >= Budget.MAX_BUFFERED);
    Thread.sleep(200);

    assertThat(held(server))
        .isLessThan(Budget.MAX_BUFFERED + Budget.MAX_READ + clients.size() * 32 * 1024);
    // Another proxy keeps the loop running, to be asked.
    rig.allowing();
    server.close();
    assertThat(held(server)).isZero();
    assertThat(server.context().budget().memory()).isZero();
  }

  /** A proxy that allows {@link #TARGET}, and whose decider never answers. */
  private Server open() throws IOException {
    ProxyProvider egress =
        (ProxyProvider)
            AllowListProxy.builder()
                .dialer(rig::dial)
                .decider(question -> new CompletableFuture<>())
                .toEgress();
    HostRules rules = HostRules.of(List.of(HostPattern.parse(TARGET)), List.of());
    return (Server) rig.own(egress.open(new RequestBuilder(rules).resolver(rig::resolve).build()));
  }

  private static long held(Server server) {
    return CompletableFuture.supplyAsync(server.context().budget()::buffered, Loop::execute).join();
  }

  private boolean pour(Peer peer) throws IOException {
    byte[] block = new byte[64 * 1024];
    while (poured.get() < ENDLESS) {
      peer.send(block);
      poured.addAndGet(block.length);
    }
    return true;
  }

  private void assertStalls(Server server) throws Exception {
    Rig.await(
        () -> {
          long before = poured.get();
          Thread.sleep(200);
          return before > 0 && before == poured.get();
        });
    assertThat(poured).hasValueLessThan(STALLED);
    assertThat(held(server)).isLessThanOrEqualTo(2 * Budget.MAX_READ);
  }

  private void assertStallsUntilRead(Server server, Peer reader) throws Exception {
    assertStalls(server);
    Channels.newInputStream(reader.channel).skipNBytes(STALLED);
    assertThat(poured).hasValueGreaterThan(STALLED / 2);
  }
}

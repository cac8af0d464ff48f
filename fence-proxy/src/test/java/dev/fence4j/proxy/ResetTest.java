package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.proxy.internal.io.Loop;
import java.io.IOException;
import java.net.SocketException;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Data that was cut short never ends as if it were whole. */
class ResetTest {
  private static final String TARGET = "allowed.test:80";

  /** Each way to a stream that only the end of its connection ends. */
  enum Way {
    CONNECT,
    SOCKS,
    UPGRADE,
    HTTP_1_0
  }

  @RegisterExtension final Rig rig = new Rig();
  private ServerSocketChannel listener;
  private AllowListProxy proxy;
  private Peer client;
  private Peer origin;

  @BeforeEach
  void start() throws IOException {
    listener = rig.listener(1);
    rig.name("allowed.test", Rig.PUBLIC);
    rig.route(Rig.PUBLIC + ":80", listener.socket().getLocalPort());
    proxy = rig.allowing(TARGET);
  }

  private void request(String text) throws IOException {
    client = rig.client(proxy).send(text);
    origin = rig.own(new Peer(listener.accept()));
  }

  private void exchange(String request, String response) throws IOException {
    request("GET http://allowed.test/ " + request + "\r\n\r\n");
    origin.readHead();
    origin.send("HTTP/1.1 " + response + "\r\n\r\n");
    client.readHead();
  }

  private void open(Way way) throws IOException {
    String upgrade = "\r\nConnection: Upgrade\r\nUpgrade: websocket";
    switch (way) {
      case CONNECT -> {
        request(Rig.connect(TARGET));
        client.readHead();
      }
      case SOCKS -> {
        request(SocksTest.HELLO + SocksTest.request("allowed.test", 80));
        client.read(12);
      }
      case UPGRADE -> exchange("HTTP/1.1" + upgrade, "101 Switching" + upgrade);
      case HTTP_1_0 -> exchange("HTTP/1.0", "200 OK");
    }
    origin.send("half");
    assertThat(client.read(4)).isEqualTo("half");
  }

  private static void assertReset(Peer peer) {
    assertThatExceptionOfType(SocketException.class).isThrownBy(peer::readAll);
  }

  @ParameterizedTest
  @EnumSource
  void anOrderlyEndStaysOne(Way way) throws Exception {
    open(way);
    origin.send("rest").close();
    assertThat(client.readAll()).isEqualTo("rest");
  }

  @ParameterizedTest
  @EnumSource
  void anOriginsResetReachesTheClient(Way way) throws Exception {
    open(way);
    origin.reset();
    assertReset(client);
    assertThat(rig.nextEvent().rule().orElseThrow()).contains("; failed: ");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "HTTP_1_0")
  void aClientsResetReachesTheOrigin(Way way) throws Exception {
    open(way);
    client.reset();
    assertReset(origin);
  }

  @ParameterizedTest
  @EnumSource
  void stoppingTheProxyResetsWhatWasUnderWay(Way way) throws Exception {
    open(way);
    proxy.close();
    assertReset(client);
    if (way != Way.HTTP_1_0) {
      assertReset(origin);
    }
  }

  @Test
  void stoppingTheProxyLeavesADirectionThatHadEnded() throws Exception {
    open(Way.CONNECT);
    client.send("whole").halfClose();
    assertThat(origin.readAll()).isEqualTo("whole");
    proxy.close();
    assertReset(client);
    // A reset would make this write fail. After an orderly close only a later one does.
    origin.send("x");
  }

  @Test
  void chunksThatStopShortResetAClientThatCannotSeeThem() throws Exception {
    exchange("HTTP/1.0", "200 OK\r\nTransfer-Encoding: chunked");
    origin.send("4\r\nhalf\r\n").close();
    assertThat(client.read(4)).isEqualTo("half");
    assertReset(client);
  }

  /** The kernel reports a reset only once, and here to a write. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteThatFailsTellsAResetFromAPeerThatHadFinished(boolean finished) throws Exception {
    open(Way.CONNECT);
    CompletableFuture<Boolean> held = new CompletableFuture<>();
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    Loop.execute(
        () -> {
          held.complete(true);
          release.join();
        });
    try {
      held.join();
      // The proxy finds this ready before the origin's end, and reads the origin's data first.
      client.send("late");
      origin.send("rest");
      if (finished) {
        origin.halfClose();
      }
      origin.reset();
    } finally {
      release.complete(true);
    }
    assertThat(client.read(4)).isEqualTo("rest");
    if (finished) {
      assertThat(client.readAll()).isEmpty();
    } else {
      assertReset(client);
    }
  }
}

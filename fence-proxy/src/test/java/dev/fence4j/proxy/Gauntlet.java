package dev.fence4j.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.io.Heads;
import dev.fence4j.proxy.internal.io.Loop;
import dev.fence4j.proxy.internal.io.Sockets;
import dev.fence4j.proxy.internal.rules.AddressClass;
import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.proxy.internal.rules.Upstream;
import dev.fence4j.proxy.internal.rules.Upstreams;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;

/**
 * Plays any bytes into a real proxy, as a client and as its origin, and checks what must hold for
 * all of them. The property tests and the fuzzer share it. Every socket is a Unix socket of its
 * own.
 */
@SuppressWarnings(
    "StringConcatToTextBlock") // Line ends are the subject here, so they stay visible.
final class Gauntlet implements Closeable {
  /** What the rules below allow, said independently of the code under test. */
  private static final String ALLOWED_NAME =
      "allowed\\.test|(?!bad\\.wild\\.test$)[a-z0-9_.-]+\\.wild\\.test";

  private final Path folder = Files.createTempDirectory("fence");
  private final ServerSocketChannel origin =
      ServerSocketChannel.open(StandardProtocolFamily.UNIX)
          .bind(UnixDomainSocketAddress.of(folder.resolve("o")));
  private final List<SocketChannel> originEnds = new CopyOnWriteArrayList<>();
  private final List<String> violations = new CopyOnWriteArrayList<>();
  private final java.util.logging.Logger log = java.util.logging.Logger.getLogger("dev.fence4j");
  private final Handler warnings =
      new Handler() {
        @Override
        public void publish(LogRecord warning) {
          violations.add(warning.getMessage() + ": " + warning.getThrown());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };
  private final AllowListProxy proxy;
  private volatile byte[] response = {};

  Gauntlet() throws IOException {
    log.addHandler(warnings);
    proxy =
        AllowListProxy.builder()
            .allowHost("allowed.test")
            .allowHost("*.wild.test")
            .allowHost(Rig.PUBLIC + ":80")
            .denyHost("bad.wild.test")
            .denyHost("allowed.test:22")
            .noUpstream()
            .unixSocket(folder.resolve("p"))
            .resolver(this::resolve)
            .dialer(this::dial)
            .start();
  }

  private List<InetAddress> resolve(String name) {
    if (!name.matches(ALLOWED_NAME)) {
      violations.add("resolved " + name);
    }
    return List.of(
        Sockets.LOOPBACK_V4,
        InetAddresses.forString(name.equals("allowed.test") ? "203.0.113.1" : "203.0.113.2"));
  }

  private SocketChannel dial(InetSocketAddress address) throws IOException {
    String target = address.getAddress().getHostAddress() + ":" + address.getPort();
    if (!target.matches("203\\.0\\.113\\.(1:(?!22$).*|2:.*|7:80)")) {
      violations.add("dialled " + target);
    }
    SocketChannel near = SocketChannel.open(origin.getLocalAddress());
    SocketChannel far = origin.accept();
    originEnds.add(far);
    far.configureBlocking(false);
    far.write(ByteBuffer.wrap(response));
    // Never read, so it must hold all that one client sends: keep requests to a few kilobytes.
    far.shutdownOutput();
    return near;
  }

  /** Returns the number of dials. It hangs if the proxy does. */
  int play(byte[] request, byte[] response) throws IOException {
    this.response = response;
    try (Peer client = new Peer(SocketChannel.open(proxy.address()))) {
      client.send(request).halfClose().readAll();
    }
    // The proxy logs an internal error just after it closes the client.
    CompletableFuture.runAsync(() -> {}, Loop::execute).join();
    int dials = originEnds.size();
    originEnds.forEach(Sockets::close);
    originEnds.clear();
    List<String> found = List.copyOf(violations);
    violations.clear();
    assertThat(found).isEmpty();
    return dials;
  }

  /** The parsers of settings accept a text or refuse it, and throw nothing else. */
  static int settingsAccepting(String text) {
    List<Runnable> parsers =
        List.of(
            () ->
                assertThat(
                        Heads.connect(Endpoint.parse("a.test:1"), Upstream.parse(text, "a test")))
                    .matches(
                        "CONNECT a.test:1 HTTP/1.1\r\n"
                            + "Host: a.test:1\r\n"
                            + "(Proxy-Authorization: Basic [A-Za-z0-9+/=]+\r\n"
                            + ")?\r\n"),
            () -> Upstreams.of("corp.test", List.of(text)).select(Endpoint.parse("a.test:1"), true),
            () -> AddressClass.privateRange(text));
    int accepted = 0;
    for (Runnable parser : parsers) {
      try {
        parser.run();
        accepted++;
      } catch (IllegalArgumentException refusal) {
        assertThat(refusal).hasMessageStartingWith("Invalid ");
      }
    }
    assertThat(new Token("a token that no test can guess").matchesHeader("Basic " + text))
        .isFalse();
    return accepted;
  }

  static final List<String> REQUESTS =
      List.of(
          Rig.connect("allowed.test:443") + "data",
          Rig.connect("[::ffff:203.0.113.7]:80"),
          "GET http://a.wild.test/a?b HTTP/1.1\r\n"
              + "Host: a\r\n\r\n"
              + "HEAD http://bad.wild.test:80/ HTTP/1.0\r\n\r\n",
          "PUT http://allowed.test:222/ HTTP/1.1\r\n"
              + "Content-Length: 2\r\n"
              + "Expect: 100-continue\r\n\r\n"
              + "hi",
          "POST http://203.0.113.7/ HTTP/1.1\r\n"
              + "Transfer-Encoding: chunked\r\n\r\n"
              + "2;a=b\r\n"
              + "hi\r\n"
              + "0\r\n"
              + "A: b\r\n\r\n",
          "GET http://allowed.test HTTP/1.1\r\n"
              + "Connection: Upgrade\r\n"
              + "Upgrade: websocket\r\n\r\n"
              + "data",
          SocksTest.HELLO + SocksTest.request("xbad.wild.test", 22) + "data",
          "\5\1\2\1\1u\1p\5\1\0\1\313\0\161\7\0\120");

  static final List<String> RESPONSES =
      List.of(
          "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok",
          "HTTP/1.1 200 OK\r\n"
              + "Transfer-Encoding: chunked\r\n"
              + "Connection: close\r\n\r\n"
              + "2\r\n"
              + "ok\r\n"
              + "0\r\n"
              + "A: b\r\n\r\n",
          "HTTP/1.1 304 Not Modified\r\nContent-Length: 2\r\n\r\n",
          "HTTP/1.0 200 OK\n\nok",
          "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\ndata");

  static final List<String> SETTINGS =
      List.of(
          "http://u:p%40@corp.test:3128/", "*.corp.test:80", "10.0.0.0/8", "fd00::/8", "[::1]:1");

  @Override
  public void close() throws IOException {
    log.removeHandler(warnings);
    proxy.close();
    origin.close();
    Files.delete(folder.resolve("o"));
    Files.delete(folder);
  }
}

package dev.fence4j.benchmarks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.Key;
import dev.fence4j.proxy.AllowListProxy;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.List;
import java.util.Random;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * One connection on which the proxy swaps a key and scrubs, beside direct TLS. The client, the
 * proxy and the server are in this JVM. A thousand steps in one millisecond are a microsecond each.
 */
final class OpenedTlsBenchmark {
  private static final int BULK_MIB = 128;
  private static final int STEPS = 1_000;
  private static final String EVENT = "e\r\ndata: a word\n\n\r\n";
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final byte[] BLOCK = new byte[1 << 20];

  private OpenedTlsBenchmark() {}

  private record Peer(Socket socket, InputStream in, OutputStream out, String login) {
    Peer(Socket socket, String login) throws IOException {
      this(
          socket,
          new BufferedInputStream(socket.getInputStream(), 1 << 14),
          socket.getOutputStream(),
          login);
    }

    void send(String text) throws IOException {
      out.write(text.getBytes(ISO_8859_1));
    }

    String readThrough(String end) throws IOException {
      StringBuilder text = new StringBuilder();
      while (text.indexOf(end, text.length() - end.length()) < 0) {
        int next = in.read();
        if (next < 0) {
          throw new EOFException(text.toString());
        }
        text.append((char) next);
      }
      return text.toString();
    }

    void sendBulk() throws IOException {
      for (int i = 0; i < BULK_MIB; i++) {
        out.write(BLOCK);
      }
    }

    void readBulk() throws IOException {
      byte[] block = new byte[BLOCK.length];
      for (int i = 0; i < BULK_MIB; i++) {
        if (in.readNBytes(block, 0, block.length) < block.length) {
          throw new EOFException();
        }
      }
    }

    void ask(String line, String framing) throws IOException {
      send(
          line
              + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
              + login
              + "\r\n"
              + framing
              + "\r\n");
    }

    int expectOk() throws IOException {
      return readThrough("\r\n\r\n").startsWith("HTTP/1.1 200 ") ? 0 : 1;
    }
  }

  private interface Work {
    int run(Peer client) throws IOException;
  }

  static void measure(Bench bench) throws Exception {
    new Random(1).nextBytes(BLOCK);
    KeyStore keys = SelfSigned.keys();
    SSLContext server = SelfSigned.server(keys);
    String value = KeyedOrigin.VALUE;
    try (ServerSocket listener =
            server.getServerSocketFactory().createServerSocket(0, 5, LOOPBACK);
        AllowListProxy proxy =
            AllowListProxy.builder()
                .noUpstream()
                .trustStore(keys)
                .key(Key.of("TOKEN", value, "localhost:" + listener.getLocalPort()))
                .start()) {
      for (int i = 0; i < 2; i++) {
        Thread thread = new Thread(() -> serve(listener, value));
        thread.setDaemon(true);
        thread.start();
      }
      Peer direct =
          secure(new Socket(LOOPBACK, listener.getLocalPort()), SelfSigned.of(keys), value);
      Peer tunnel = new Peer(new Socket(LOOPBACK, proxy.port()), "");
      tunnel.send("CONNECT localhost:" + listener.getLocalPort() + " HTTP/1.1\r\n\r\n");
      tunnel.expectOk();
      Peer opened =
          secure(
              tunnel.socket(),
              proxy.authority().orElseThrow(),
              proxy.standIns().getOrDefault("TOKEN", ""));
      List<String> titles =
          List.of(
              "Download of 128 MiB",
              "Upload of 128 MiB",
              "1,000 requests",
              "1,000 streamed events, each awaited");
      List<Work> works =
          List.of(
              OpenedTlsBenchmark::download,
              OpenedTlsBenchmark::upload,
              OpenedTlsBenchmark::requests,
              OpenedTlsBenchmark::events);
      for (int i = 0; i < works.size(); i++) {
        Work work = works.get(i);
        new Rounds(titles.get(i), 4, 9)
            .add("direct TLS", () -> work.run(direct))
            .add("opened, with a key", () -> work.run(opened))
            .print();
      }
    }
  }

  private static int download(Peer client) throws IOException {
    client.ask("GET /bulk", "");
    int status = client.expectOk();
    client.readBulk();
    return status;
  }

  private static int upload(Peer client) throws IOException {
    client.ask("PUT /", "Content-Length: " + (BULK_MIB << 20) + "\r\n");
    client.sendBulk();
    return client.expectOk();
  }

  private static int requests(Peer client) throws IOException {
    int status = 0;
    for (int i = 0; i < STEPS; i++) {
      client.ask("GET /", "");
      status |= client.expectOk();
    }
    return status;
  }

  /** The server sends an event for each chunk, so a step has both directions. */
  private static int events(Peer client) throws IOException {
    client.ask("POST /", "Transfer-Encoding: chunked\r\n");
    int status = client.expectOk();
    for (int i = 0; i < STEPS; i++) {
      client.send(EVENT);
      client.readThrough("\n\n\r\n");
    }
    client.send("0\r\n\r\n");
    client.readThrough("0\r\n\r\n");
    return status;
  }

  private static void serve(ServerSocket listener, String value) {
    String ok = "HTTP/1.1 200 OK\r\n";
    try (Socket socket = listener.accept()) {
      socket.setTcpNoDelay(true);
      Peer peer = new Peer(socket, "");
      for (String head = peer.readThrough("\r\n\r\n");
          head.contains(value);
          head = peer.readThrough("\r\n\r\n")) {
        if (head.startsWith("GET /bulk")) {
          peer.send(ok + "Content-Length: " + (BULK_MIB << 20) + "\r\n\r\n");
          peer.sendBulk();
        } else if (head.startsWith("POST")) {
          peer.send(ok + "Transfer-Encoding: chunked\r\n\r\n");
          for (int i = 0; i < STEPS; i++) {
            peer.send(peer.readThrough("\n\n\r\n"));
          }
          peer.send(peer.readThrough("0\r\n\r\n"));
        } else {
          if (head.startsWith("PUT")) {
            peer.readBulk();
          }
          peer.send(ok + "Content-Length: 0\r\n\r\n");
        }
      }
    } catch (IOException ended) {
      // A client that is still at work fails, which ends the benchmark.
    }
  }

  private static Peer secure(Socket socket, Certificate root, String login) throws Exception {
    KeyStore roots = KeyStore.getInstance("PKCS12");
    roots.load(null, null);
    roots.setCertificateEntry("root", root);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(roots);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    socket.setTcpNoDelay(true);
    return new Peer(context.getSocketFactory().createSocket(socket, "localhost", 0, true), login);
  }
}

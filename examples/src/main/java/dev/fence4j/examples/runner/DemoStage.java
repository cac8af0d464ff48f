package dev.fence4j.examples.runner;

import com.sun.net.httpserver.HttpServer;
import dev.fence4j.internal.util.Trees;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** The demo's temporary files and two loopback servers, which show what the child really did. */
final class DemoStage implements Closeable {
  static final String SECRET = "dummy-secret";

  final Path root;
  final Path work;
  final Path home;
  final Server listed = new Server();
  final Server unlisted = new Server();

  DemoStage() throws IOException {
    root = Files.createTempDirectory("fence-demo").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    home = root.resolve("home");
    Files.writeString(Files.createDirectories(home.resolve(".ssh")).resolve("id_ed25519"), SECRET);
    Files.writeString(home.resolve("notes.txt"), SECRET);
  }

  /** Counts the requests that reach it. */
  static final class Server {
    final AtomicInteger requests = new AtomicInteger();
    private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

    Server() throws IOException {
      server.createContext(
          "/",
          exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
          });
      server.start();
    }

    String endpoint() {
      return "127.0.0.1:" + server.getAddress().getPort();
    }
  }

  @Override
  public void close() throws IOException {
    listed.server.stop(0);
    unlisted.server.stop(0);
    Trees.delete(root);
  }
}

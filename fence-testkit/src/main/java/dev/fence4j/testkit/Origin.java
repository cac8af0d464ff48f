package dev.fence4j.testkit;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.Resolver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** A web server on the host's loopback that serves a folder and records whom it was asked as. */
final class Origin implements AutoCloseable {
  static final String LOOPBACK = "127.0.0.1";

  private final HttpServer server;
  private final List<String> hosts = new CopyOnWriteArrayList<>();

  Origin(Path folder) throws IOException {
    server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
    server.createContext("/", exchange -> serve(folder, exchange));
    server.start();
  }

  /** The real proxy, for which every name is this machine, so that no query is ever sent. */
  static ProxyProvider.Session openProxy(ProxyRequest request) throws IOException {
    Resolver loopback = name -> List.of(InetAddress.getByName(LOOPBACK));
    return proxy().open(request.withResolver(loopback));
  }

  private static ProxyProvider proxy() {
    return (ProxyProvider)
        ServiceLoader.load(Egress.class)
            .findFirst()
            .orElseThrow(() -> Machine.lacks("fence-proxy on the tests' class path"));
  }

  /** As with the proxy itself, its absence is a skip now and would be an error during a launch. */
  static void needTls() {
    try {
      proxy().requireTls();
    } catch (FenceException absent) {
      throw Machine.lacks("fence-tls on the tests' class path");
    }
  }

  /** Lists {@code name} at this port, with the address, which a name alone does not open. */
  Policy.Builder allow(Policy.Builder policy, String name) {
    return listing(policy, name + ":" + port()).allowHost(LOOPBACK + ":" + port());
  }

  /** Looks for the proxy now: during a launch, its absence would be an error and not a skip. */
  static void needProxy() {
    proxy();
  }

  static Policy.Builder listing(Policy.Builder policy, String host) {
    needProxy();
    return policy.allowHost(host);
  }

  private void serve(Path folder, HttpExchange exchange) throws IOException {
    try (exchange) {
      hosts.add(
          String.valueOf(exchange.getRequestHeaders().getFirst("Host")).replaceFirst(":\\d+$", ""));
      Path file = folder.resolve(exchange.getRequestURI().getPath().substring(1)).normalize();
      if (file.startsWith(folder) && Files.isRegularFile(file)) {
        exchange.sendResponseHeaders(200, Files.size(file));
        Files.copy(file, exchange.getResponseBody());
      } else {
        exchange.sendResponseHeaders(404, -1);
      }
    }
  }

  int port() {
    return server.getAddress().getPort();
  }

  String url(String host, String path) {
    return "http://" + host + ":" + port() + "/" + path;
  }

  Set<String> askedAs() {
    return Set.copyOf(hosts);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}

package dev.fence4j.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.io.Sockets;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Proxies and loopback servers for one test. Its resolver is a table, and its dialer records each
 * address and connects only to servers that this rig started, so no test can reach anything else.
 */
final class Rig implements AfterEachCallback, AutoCloseable {
  /** From a range that is kept for documentation: public to the guard, and never dialled. */
  static final String PUBLIC = "203.0.113.7";

  interface Service {
    void serve(Peer peer) throws Exception;
  }

  final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  final List<String> resolved = new CopyOnWriteArrayList<>();
  final List<String> dialled = new CopyOnWriteArrayList<>();
  final AtomicInteger accepted = new AtomicInteger();
  private final Map<String, List<InetAddress>> names = new ConcurrentHashMap<>();
  private final Map<String, SocketAddress> routes = new ConcurrentHashMap<>();
  private final List<Closeable> opened = new CopyOnWriteArrayList<>();

  AllowListProxy.Builder proxy() {
    return AllowListProxy.builder()
        .noUpstream()
        .resolver(this::resolve)
        .dialer(this::dial)
        .listener(events::add);
  }

  AllowListProxy start(AllowListProxy.Builder builder) throws IOException {
    return own(builder.start());
  }

  AllowListProxy allowing(String... hosts) throws IOException {
    AllowListProxy.Builder builder = proxy();
    Stream.of(hosts).forEach(builder::allowHost);
    return start(builder);
  }

  <T extends Closeable> T own(T resource) {
    opened.add(resource);
    return resource;
  }

  void name(String name, String... addresses) {
    names.put(name, Stream.of(addresses).map(InetAddresses::forString).toList());
  }

  List<InetAddress> resolve(String name) throws UnknownHostException {
    resolved.add(name);
    List<InetAddress> addresses = names.get(name);
    if (addresses == null) {
      throw new UnknownHostException(name);
    }
    return addresses;
  }

  SocketChannel dial(InetSocketAddress address) throws IOException {
    String endpoint =
        Endpoint.of(InetAddresses.toAddrString(address.getAddress()), address.getPort()).toString();
    dialled.add(endpoint);
    SocketAddress server = routes.get(endpoint);
    if (server == null) {
      throw new ConnectException("no test server stands for " + endpoint);
    }
    return Dialer.system().dial((InetSocketAddress) server);
  }

  /** Has a dial to {@code endpoint} reach this loopback port. */
  void route(String endpoint, int port) {
    routes.put(endpoint, new InetSocketAddress(Sockets.LOOPBACK_V4, port));
  }

  /** Serves {@code allowed.test:port}, at the {@link #PUBLIC} address. */
  void origin(int port, Service service) throws IOException {
    name("allowed.test", PUBLIC);
    route(PUBLIC + ":" + port, server(service));
  }

  /** Starts a server on 127.0.0.1, and gives its port. */
  int server(Service service) throws IOException {
    ServerSocketChannel listener = listener(512);
    int port = listener.socket().getLocalPort();
    route("127.0.0.1:" + port, port);
    background(
        () -> {
          while (true) {
            Peer peer = own(new Peer(listener.accept()));
            accepted.incrementAndGet();
            background(
                () -> {
                  try (peer) {
                    service.serve(peer);
                  }
                  return true;
                });
          }
        });
    return port;
  }

  ServerSocketChannel listener(int backlog) throws IOException {
    return own(
        ServerSocketChannel.open().bind(new InetSocketAddress(Sockets.LOOPBACK_V4, 0), backlog));
  }

  @CanIgnoreReturnValue // A server's failure shows in what its client receives.
  static <T> FutureTask<T> background(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "rig");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  Peer client(SocketAddress proxy) throws IOException {
    return own(new Peer(SocketChannel.open(proxy)));
  }

  Peer client(AllowListProxy proxy) throws IOException {
    return client(proxy.address());
  }

  static String connect(String target) {
    return "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n\r\n";
  }

  /** An open tunnel. */
  Peer tunnel(AllowListProxy proxy, String target) throws IOException {
    Peer client = client(proxy).send(connect(target));
    assertThat(client.readHead()).startsWith("HTTP/1.1 200 ");
    return client;
  }

  /** All that comes back for {@code request} followed by a FIN. */
  String ask(AllowListProxy proxy, String request) throws IOException {
    try (Peer client = client(proxy)) {
      return client.send(request).halfClose().readAll();
    }
  }

  /** The status that a {@code CONNECT} gets. */
  int status(AllowListProxy proxy, String target) throws IOException {
    return Integer.parseInt(ask(proxy, connect(target)).substring(9, 12));
  }

  Event nextEvent() throws InterruptedException {
    return requireNonNull(events.poll(10, SECONDS), "no event came");
  }

  static void await(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + SECONDS.toNanos(20);
    while (!condition.call()) {
      assertThat(deadline - System.nanoTime()).as("time left for the condition").isPositive();
      Thread.sleep(5);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    close();
  }

  @Override
  public void close() throws IOException {
    for (Closeable resource : opened) {
      resource.close();
    }
  }
}

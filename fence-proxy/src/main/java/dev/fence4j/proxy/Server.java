package dev.fence4j.proxy;

import dev.fence4j.Event;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.spi.Resolver;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One proxy: its listener, its connections and what they share. */
final class Server implements ProxyProvider.Session {
  /** How many clients beyond the limit may wait for their 503. Further ones are just closed. */
  static final int MAX_TURNED_AWAY = 64;

  static final String NO_MEMORY = "the proxy has used its share of the host's memory";

  private static volatile boolean parserLoaded;

  private final ProxyRequest request;
  private final Settings settings;
  private final Upstreams upstreams;
  private final Listener listener;
  private final Questions questions;
  private final Judge judge;
  private final Workers lookups = new Workers("fence-proxy-resolver");
  private final Budget budget = new Budget();
  private final Set<Connection> served = new HashSet<>();
  private final Map<Connection, String> turnedAway = new HashMap<>();
  private final AtomicBoolean closing = new AtomicBoolean();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  private Server(ProxyRequest request, Settings settings, Upstreams upstreams) throws IOException {
    this.request = request;
    this.settings = settings;
    this.upstreams = upstreams;
    questions = new Questions(settings, request.launchId());
    judge = new Judge(request, settings, questions::answer);
    listener = Listener.bind(request.address());
  }

  static Server start(ProxyRequest request, Settings settings) throws IOException {
    Upstreams upstreams = settings.upstreams();
    if (upstreams == null) {
      upstreams = Upstreams.fromEnvironment(request.hostEnvironment());
    }
    if (request.address() instanceof InetSocketAddress tcp
        && upstreams.includesLoopbackPort(tcp.getPort())) {
      throw new IOException(
          "The proxy on port "
              + tcp.getPort()
              + " would be its own upstream; start it without the proxy variables that its clients"
              + " use");
    }
    Server server;
    Loop.retain();
    try {
      loadParser();
      server = new Server(request, settings, upstreams);
    } catch (IOException | RuntimeException | Error e) {
      // It waits, since the host may close the class loader next.
      CompletableFuture.runAsync(Loop::release, Loop::execute).join();
      throw e;
    }
    // No need to wait: the socket is bound, so the kernel holds early clients.
    Loop.execute(() -> server.listener.start(server::serve));
    return server;
  }

  /**
   * Makes a broken class path fail the start, and not each request. It is done on the loop, since
   * Netty leaves thread-local values on the threads that call it.
   */
  private static void loadParser() throws IOException {
    if (!parserLoaded) {
      try {
        CompletableFuture.runAsync(() -> RequestReader.readSample(), Loop::execute).join();
      } catch (CompletionException e) {
        throw new IOException(
            "The proxy cannot load its HTTP parser ("
                + e.getCause()
                + "); put fence-shaded-netty, of the same version as fence-proxy, on the class"
                + " path",
            e.getCause());
      }
      parserLoaded = true;
    }
  }

  private void serve(SocketChannel client) {
    String noRoom = whyFull();
    if (noRoom != null && (turnedAway.size() >= MAX_TURNED_AWAY || !budget.hasRoomToAnswer())) {
      Sockets.close(client);
      return;
    }
    Connection connection;
    try {
      if (address() instanceof InetSocketAddress) {
        client.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      connection =
          new Connection(this, client, request.programs().apply(client.getRemoteAddress()));
      if (noRoom == null) {
        served.add(connection);
      } else {
        turnedAway.put(connection, noRoom);
      }
    } catch (IOException e) {
      Sockets.close(client);
      Loop.LOG.log(Level.DEBUG, "Lost a client as it arrived", e);
      return;
    } catch (RuntimeException | Error e) {
      Sockets.close(client);
      throw e;
    }
    budget.addConnections(1);
    connection.start();
  }

  private @Nullable String whyFull() {
    if (served.size() >= settings.maxConnections()) {
      return "the proxy is at its limit of " + settings.maxConnections() + " connections";
    }
    return budget.hasRoomToServe()
        ? null
        : "with "
            + served.size()
            + " connections, the proxy has used its share of the host's memory or descriptors";
  }

  @Nullable String whyTurnedAway(Connection connection) {
    return turnedAway.get(connection);
  }

  void forget(Connection connection) {
    if (served.remove(connection) || turnedAway.remove(connection) != null) {
      budget.addConnections(-1);
    }
  }

  void report(Event event) {
    try {
      request.listener().accept(event);
    } catch (RuntimeException | Error e) {
      // The loop is shared: a host's bug, or a test's failed assertion, must not stop other
      // proxies.
      Loop.warn("The event listener failed", e);
    }
  }

  @Override
  public SocketAddress address() {
    return listener.address();
  }

  @Override
  public void close() throws IOException {
    boolean first = closing.compareAndSet(false, true);
    if (first) {
      Loop.execute(this::stop);
    }
    if (!Loop.isCurrentThread()) {
      closed.join();
    }
    if (first) {
      listener.removeSocketFile();
    }
  }

  private void stop() {
    try {
      listener.close();
      List.copyOf(served).forEach(Connection::close);
      List.copyOf(turnedAway.keySet()).forEach(Connection::close);
      questions.close();
      lookups.close();
    } finally {
      // The JDK releases a registered socket at the next selection, and a timer runs after that.
      Loop.after(
          0,
          () -> {
            try {
              Loop.release();
            } finally {
              closed.complete(true);
            }
          });
    }
  }

  Settings settings() {
    return settings;
  }

  Upstreams upstreams() {
    return upstreams;
  }

  Judge judge() {
    return judge;
  }

  Questions questions() {
    return questions;
  }

  Resolver resolver() {
    return request.resolver();
  }

  Workers lookups() {
    return lookups;
  }

  Budget budget() {
    return budget;
  }
}

package dev.fence4j.proxy.internal.io;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.util.Daemons;
import dev.fence4j.internal.util.Log;
import dev.fence4j.proxy.internal.rules.DecisionCache;
import dev.fence4j.proxy.internal.rules.HostFilter;
import dev.fence4j.proxy.internal.rules.KnownValues;
import dev.fence4j.proxy.internal.rules.Upstreams;
import dev.fence4j.proxy.internal.spi.TlsProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One proxy: its listener, its connections and what they share. */
public final class Server implements ProxyProvider.Session {
  /** How many clients beyond the limit may wait for their 503. Further ones are just closed. */
  public static final int MAX_REJECTED = 64;

  public static final int MAX_WORKERS = 8;

  private final ProxyContext context;
  private final Listener listener;
  private final List<Listener> redirects = new CopyOnWriteArrayList<>();
  private final ThreadPoolExecutor deciders = workers("fence-proxy-decider");
  private final Budget budget = new Budget();
  private final Set<Connection> served = new HashSet<>();
  private final Set<Connection> rejected = new HashSet<>();
  private final AtomicBoolean closing = new AtomicBoolean();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

  private Server(ProxyRequest request, Settings settings, Upstreams upstreams) throws IOException {
    long timeout = settings.deciderTimeout().toNanos();
    DecisionCache decisions =
        new DecisionCache(
            settings.filter(),
            request,
            deciders,
            Loop::execute,
            task -> Loop.after(timeout, task)::cancel);
    HostFilter filter = new HostFilter(request, settings.filter(), decisions);
    ThreadPoolExecutor lookups = workers("fence-proxy-resolver");
    context =
        new ProxyContext(
            request,
            settings,
            upstreams,
            filter,
            decisions,
            lookups,
            workers("fence-proxy-supplier"),
            new KnownValues(request.httpRules().keys()),
            new AtomicLong(),
            openTls(request.httpRules(), settings),
            budget);
    listener = Listener.bind(request.address());
  }

  private static Optional<TlsProvider.Engines> openTls(HttpRules rules, Settings settings)
      throws IOException {
    try {
      return rules.isEmpty()
          ? Optional.empty()
          : Optional.of(TlsProvider.find().open(rules.hosts(), settings.trustStore()));
    } catch (GeneralSecurityException e) {
      throw new IOException(
          "The proxy cannot set up TLS (" + e + "); check the JVM's trust store", e);
    }
  }

  /** The provider of proxies with these settings. */
  public static ProxyProvider provider(Settings settings) {
    return new ProxyProvider() {
      @Override
      public Session open(ProxyRequest request) throws IOException {
        return start(request, settings);
      }

      @Override
      public void requireTls() throws FenceException {
        TlsProvider.find();
      }
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The loader's future never fails.
  public static Server start(ProxyRequest request, Settings settings) throws IOException {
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
    CompletableFuture<?> loaded = NettyLoader.start();
    Server server;
    Loop.retain();
    try {
      server = new Server(request, settings, upstreams);
    } catch (IOException | RuntimeException | Error e) {
      // Wait for the release, since the host may close the class loader next.
      CompletableFuture.runAsync(Loop::release, Loop::execute).join();
      throw e;
    }
    request.session().ifPresent(session -> session.hosts().follow(server::applyNewRules));
    // No need to wait: the socket is bound, so the kernel holds early clients.
    loaded.thenRun(() -> server.accept(server.listener, HttpHandshake::new));
    return server;
  }

  /**
   * Threads for calls that may block. Each proxy has its own, so that one launch's slow names
   * cannot starve another's; an idle proxy has none.
   */
  private static ThreadPoolExecutor workers(String name) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            MAX_WORKERS, MAX_WORKERS, 2, SECONDS, new LinkedBlockingQueue<>(), Daemons.named(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private void accept(Listener socket, Function<Connection, Stage> first) {
    Loop.execute(
        () -> {
          if (!closing.get()) {
            socket.start(client -> serve(client, first));
          }
        });
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The loader's future never fails.
  public InetSocketAddress listenFor(Endpoint target) throws IOException {
    Listener redirect = Listener.bind(new InetSocketAddress(Sockets.LOOPBACK_V4, 0));
    redirects.add(redirect);
    Function<Connection, Stage> first =
        connection -> {
          if (connection.tunnel() != null) {
            return new HttpHandshake(connection);
          }
          connection.speakAsOrigin();
          return () -> new Filtering(connection, new AccessRecord(target, null));
        };
    NettyLoader.start().thenRun(() -> accept(redirect, first));
    return (InetSocketAddress) redirect.address();
  }

  @Override
  public Optional<X509Certificate> authority() {
    return context.engines().map(TlsProvider.Engines::root);
  }

  private synchronized void applyNewRules() {
    if (!closing.get()) {
      CompletableFuture.runAsync(
              () -> List.copyOf(served).forEach(Connection::applyNewRules), Loop::execute)
          .join();
    }
  }

  public ProxyContext context() {
    return context;
  }

  private void serve(SocketChannel client, Function<Connection, Stage> first) {
    String noRoom = whyFull();
    if (noRoom != null && (rejected.size() >= MAX_REJECTED || !budget.hasRoomToAnswer())) {
      Sockets.close(client);
      return;
    }
    Connection connection;
    try {
      if (address() instanceof InetSocketAddress) {
        client.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      connection = new Connection(context, client, noRoom, first, this::forget);
      (noRoom == null ? served : rejected).add(connection);
    } catch (IOException e) {
      Sockets.close(client);
      Log.debug("proxy: lost a client as it arrived:", e);
      return;
    } catch (RuntimeException | Error e) {
      Sockets.close(client);
      throw e;
    }
    budget.addConnections(1);
    connection.start();
  }

  private @Nullable String whyFull() {
    int limit = context.settings().maxConnections();
    if (served.size() >= limit) {
      return "the proxy is at its limit of " + limit + " connections";
    }
    return budget.hasRoomToServe()
        ? null
        : "with "
            + served.size()
            + " connections, the proxy has used its share of the host's memory or descriptors";
  }

  private void forget(Connection connection) {
    if (served.remove(connection) || rejected.remove(connection)) {
      budget.addConnections(-1);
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
      redirects.forEach(Listener::close);
      List.copyOf(served).forEach(Connection::close);
      List.copyOf(rejected).forEach(Connection::close);
      context.decisions().close();
      deciders.shutdownNow();
      context.lookups().shutdownNow();
      context.suppliers().shutdownNow();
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
}

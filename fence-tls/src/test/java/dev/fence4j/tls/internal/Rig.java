package dev.fence4j.tls.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Key;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.proxy.Dialer;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.InstantSource;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A proxy, and TLS origins on loopback that stand for {@code api.test} and {@code other.test}. The
 * resolver is a stub, and the dialer connects only to servers that this rig started.
 */
final class Rig implements AfterEachCallback {
  static final String VALUE = "ghp_dummyValue0123456789abcdefABCDEF";
  static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int TIMEOUT_MILLIS = 20_000;

  interface Service {
    void serve(Peer peer) throws Exception;
  }

  /** Signs the origins' certificates. */
  final CertificateAuthority origins = authority("api.test", "other.test", "localhost");

  final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

  /** What {@link #recording} has read. */
  final List<String> received = new CopyOnWriteArrayList<>();

  final List<String> dialled = new CopyOnWriteArrayList<>();
  private final Map<Integer, Integer> ports = new ConcurrentHashMap<>();
  private final List<Closeable> opened = new CopyOnWriteArrayList<>();
  AllowListProxy proxy;

  static CertificateAuthority authority(String... hosts) {
    try {
      return new CertificateAuthority(
          Stream.of(hosts).map(HostPattern::parse).toList(), InstantSource.system());
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  static KeyStore storeOf(X509Certificate root) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    store.setCertificateEntry("root", root);
    return store;
  }

  static SSLContext trusting(X509Certificate root) throws Exception {
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(storeOf(root));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  AllowListProxy.Builder builder() throws Exception {
    // From a range that is kept for documentation: public to the guard, and never dialled.
    InetAddress documented = InetAddress.getByAddress(new byte[] {(byte) 203, 0, 113, 7});
    return AllowListProxy.builder()
        .noUpstream()
        .resolver(name -> List.of(documented))
        .dialer(this::dial)
        .trustStore(storeOf(origins.root()))
        .listener(events::add);
  }

  AllowListProxy.Builder withKey() throws Exception {
    return builder()
        .key(Key.builder("TOKEN").value(VALUE).host("API.test.").header("X-Api-Key").build());
  }

  private SocketChannel dial(InetSocketAddress address) throws IOException {
    dialled.add(address.getAddress().getHostAddress() + ":" + address.getPort());
    Integer port = ports.get(address.getPort());
    if (port == null) {
      throw new ConnectException("no test server stands for it");
    }
    return Dialer.system().dial(new InetSocketAddress(LOOPBACK, port));
  }

  /** Returns the stand-in of {@code TOKEN}, if there is that key. */
  String start(AllowListProxy.Builder builder) throws IOException {
    proxy = builder.start();
    opened.add(proxy);
    return proxy.standIns().getOrDefault("TOKEN", "");
  }

  /** Answers each request with {@link #OK}. */
  void recording(Peer peer) throws IOException {
    for (String request = peer.readMessage(); !request.isEmpty(); request = peer.readMessage()) {
      received.add(request);
      peer.send(OK);
    }
  }

  void origin(Service service) throws Exception {
    origin(443, "api.test", service);
  }

  /** Serves TLS as {@code name} to whoever the proxy dials at this port. */
  void origin(int port, String name, Service service) throws Exception {
    KeyStore keys = KeyStore.getInstance("PKCS12");
    keys.load(null, null);
    keys.setKeyEntry("leaf", origins.leafKey(), new char[1], origins.chainFor(name));
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, new char[1]);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    serve(port, context.getServerSocketFactory().createServerSocket(0, 50, LOOPBACK), service);
  }

  void plainOrigin(int port, Service service) throws IOException {
    serve(port, new ServerSocket(0, 50, LOOPBACK), service);
  }

  private void serve(int port, ServerSocket listener, Service service) {
    opened.add(listener);
    ports.put(port, listener.getLocalPort());
    inBackground(
        () -> {
          while (true) {
            Peer peer = own(listener.accept());
            inBackground(
                () -> {
                  try (peer) {
                    service.serve(peer);
                  }
                  return true;
                });
          }
        });
  }

  /** A failure shows in what the other end receives. */
  static void inBackground(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work), "rig");
    thread.setDaemon(true);
    thread.start();
  }

  private Peer own(Socket socket) throws IOException {
    socket.setSoTimeout(TIMEOUT_MILLIS);
    socket.setTcpNoDelay(true);
    opened.add(socket);
    return new Peer(socket);
  }

  Peer client() throws IOException {
    return own(new Socket(LOOPBACK, proxy.port()));
  }

  Peer tunnel(String target) throws IOException {
    Peer client = client().send("CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n\r\n");
    assertThat(client.readHead()).startsWith("HTTP/1.1 200 ");
    return client;
  }

  /** A TLS client that checks the name, and has not shaken hands yet. */
  SSLSocket secure(Peer tunnel, String name, X509Certificate root) throws Exception {
    SSLSocket socket =
        (SSLSocket)
            trusting(root).getSocketFactory().createSocket(tunnel.socket(), name, 443, true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    socket.setSSLParameters(parameters);
    return socket;
  }

  /** An opened connection to {@code host:port}. */
  Peer open(String target) throws Exception {
    String name = target.replaceFirst("\\.?:\\d+$", "");
    return new Peer(secure(tunnel(target), name, proxy.authority().orElseThrow()));
  }

  Peer open() throws Exception {
    return open("api.test:443");
  }

  static String request(String line, String... headers) {
    return line
        + " HTTP/1.1\r\nHost: api.test\r\n"
        + Stream.of(headers).map(header -> header + "\r\n").collect(joining())
        + "\r\n";
  }

  /** The response to one request on a new connection to {@code api.test}. */
  String ask(String line, String... headers) throws Exception {
    try (Peer client = open()) {
      return client.send(request(line, headers)).readMessage();
    }
  }

  static String basic(String login) {
    return "Basic " + Base64.getEncoder().encodeToString(login.getBytes(ISO_8859_1));
  }

  /** The next event of this kind. */
  Event next(String operation) throws InterruptedException {
    while (true) {
      Event event =
          requireNonNull(events.poll(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS), "no event came");
      if (event.operation().equals(operation)) {
        return event;
      }
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    for (Closeable resource : opened) {
      resource.close();
    }
    assertThat(events).map(Event::toJson).noneMatch(json -> json.contains(VALUE));
  }
}

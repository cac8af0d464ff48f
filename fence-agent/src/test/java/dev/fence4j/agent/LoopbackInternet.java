package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Text;
import dev.fence4j.proxy.AllowListProxy;
import dev.fence4j.proxy.Dialer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * One HTTPS server on loopback that stands in for whichever hosts a launch allows, so that a real
 * program can run with its default hosts. The proxy sends no query, and dials this server alone.
 */
final class LoopbackInternet implements AutoCloseable {
  private static final String PASSWORD = "dummy-password";
  private static final String CERTIFY =
      """
      key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
      openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=authority -addext keyUsage=critical,keyCertSign
      openssl req $key -keyout host.key -out host.csr -subj /CN=host
      printf 'subjectAltName=%s\\nauthorityKeyIdentifier=keyid\\nextendedKeyUsage=serverAuth\\n' "$1" > host.ext
      openssl x509 -req -in host.csr -CA ca.pem -CAkey ca.key -set_serial 2 -extfile host.ext -out host.pem
      openssl pkcs12 -export -in host.pem -inkey host.key -certfile ca.pem -name host -out host.p12 -passout "pass:$2"
      """;

  final Sandbox sandbox;
  final Run run;

  private final Path folder;
  private final boolean isTrusted;
  private boolean isStarted;
  private final HttpsServer server;
  private final KeyStore trusted = emptyStore();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  LoopbackInternet(Person person, HttpHandler handler) throws IOException {
    this(person, handler, true);
  }

  /** Unless the person trusts the server's authority, only the proxy does. */
  LoopbackInternet(Person person, HttpHandler handler, boolean isTrusted) throws IOException {
    Person.find("openssl", "");
    folder = Person.folder(person.root.resolve("certificates"));
    this.isTrusted = isTrusted;
    // Each must reach the child, or no tunnel is trusted.
    String variables =
        "SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CARGO_HTTP_CAINFO PIP_CERT";
    for (String name : isTrusted ? Text.words(variables) : List.<String>of()) {
      person.variables.put(name, authority().toString());
    }
    InetAddress loopback = InetAddress.getLoopbackAddress();
    server = HttpsServer.create();
    server.createContext("/", handler);
    server.setExecutor(threads);
    sandbox =
        person.fenced(
            AllowListProxy.builder()
                .noUpstream()
                .trustStore(trusted)
                .dialer(anywhere -> Dialer.system().dial(server.getAddress()))
                .toEgress());
    run = Run.open(sandbox);
    server.bind(new InetSocketAddress(loopback, 0), 0);
  }

  private static KeyStore emptyStore() throws IOException {
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      return store;
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  Path authority() {
    return folder.resolve("ca.pem");
  }

  /** The names that the parts allow. */
  List<String> names(Policy.Builder policy, Command command, Part... parts) throws IOException {
    return Person.hosts(run.plan(policy.build(), command, parts)).stream()
        .map(host -> host.replaceFirst(":\\d+$", ""))
        .toList();
  }

  /** Unless {@link #start} was called, the server's certificate is for this launch's hosts. */
  Outcome run(Policy.Builder policy, Command command, Part... parts) throws Exception {
    if (!isStarted) {
      List<String> names = names(policy, command, parts);
      assertThat(names).as("the allowed hosts").isNotEmpty();
      start(names);
    }
    String trust =
        "-XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStore=%s/trust.p12 -Djavax.net.ssl.trustStorePassword=%s"
            .formatted(folder, PASSWORD);
    // A name alone opens no loopback address.
    Policy reachable = policy.allowHost("127.0.0.1:443").build();
    return run.run(
        reachable, isTrusted ? command.withEnv("JAVA_TOOL_OPTIONS", trust) : command, parts);
  }

  void start(List<String> names) throws Exception {
    isStarted = true;
    String alternatives =
        names.stream().map(name -> "DNS:" + name).collect(Collectors.joining(","));
    Process openssl =
        new ProcessBuilder("sh", "-ec", CERTIFY, "sh", alternatives, PASSWORD)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(openssl.getInputStream().readAllBytes(), UTF_8);
    assertThat(openssl.waitFor()).as(said).isZero();

    KeyStore keys = KeyStore.getInstance("PKCS12");
    try (InputStream in = Files.newInputStream(folder.resolve("host.p12"))) {
      keys.load(in, PASSWORD.toCharArray());
    }
    trusted.setCertificateEntry("authority", keys.getCertificateChain("host")[1]);
    try (OutputStream out = Files.newOutputStream(folder.resolve("trust.p12"))) {
      trusted.store(out, PASSWORD.toCharArray());
    }
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.start();
  }

  @Override
  public void close() throws IOException {
    try (sandbox;
        run) {
      server.stop(0);
      threads.shutdownNow();
    }
  }
}

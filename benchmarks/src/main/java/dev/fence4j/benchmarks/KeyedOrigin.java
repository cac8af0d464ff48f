package dev.fence4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.fence4j.Key;
import dev.fence4j.Policy;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;

/**
 * An HTTPS server on loopback that wants a dummy key, and echoes it. While it is open, it is the
 * only server that this JVM trusts.
 */
public final class KeyedOrigin implements AutoCloseable {
  public static final String VALUE = "ghp_dummyValue0123456789abcdefABCDEF0123";
  public static final String VARIABLE = "TOKEN";
  private static final String TRUST_STORE = "javax.net.ssl.trustStore";

  private final HttpsServer server;
  private final Path certificate;

  /** Writes its certificate to that folder. */
  public KeyedOrigin(Path folder) throws Exception {
    KeyStore keys = SelfSigned.keys();
    String encoded = Base64.getMimeEncoder().encodeToString(SelfSigned.of(keys).getEncoded());
    certificate =
        Files.writeString(
            folder.resolve("origin.pem"),
            "-----BEGIN CERTIFICATE-----\n" + encoded + "\n-----END CERTIFICATE-----\n");
    Path store = folder.resolve("origin.p12");
    try (OutputStream out = Files.newOutputStream(store)) {
      keys.store(out, SelfSigned.PASSWORD.toCharArray());
    }
    System.setProperty(TRUST_STORE, store.toString());
    System.setProperty(TRUST_STORE + "Password", SelfSigned.PASSWORD);
    // Without this, each answer waits 40 ms for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    server.setHttpsConfigurator(new HttpsConfigurator(SelfSigned.server(keys)));
    server.createContext("/", KeyedOrigin::answer);
    server.start();
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String login = exchange.getRequestHeaders().getFirst("Authorization");
      byte[] body = VALUE.getBytes(UTF_8);
      exchange.sendResponseHeaders(("Bearer " + VALUE).equals(login) ? 200 : 401, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private String host() {
    return "localhost:" + server.getAddress().getPort();
  }

  Path certificate() {
    return certificate;
  }

  /** Adds the key, and a rule that allows only {@code GET}. */
  public Policy.Builder allowIn(Policy.Builder policy) {
    return policy.key(Key.of(VARIABLE, VALUE, host())).allowRequest("GET", host() + "/**");
  }

  /** A shell command that fails unless the server got the key. */
  public String fetch() {
    return "curl -fsS -H \"Authorization: Bearer $" + VARIABLE + "\" https://" + host() + "/";
  }

  @Override
  public void close() {
    server.stop(0);
    System.clearProperty(TRUST_STORE);
    System.clearProperty(TRUST_STORE + "Password");
  }
}

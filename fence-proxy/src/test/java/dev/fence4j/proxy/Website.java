package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.fence4j.proxy.internal.io.Sockets;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * {@code allowed.test} on loopback, with and without TLS: a page, a Maven parent and a git remote.
 */
final class Website implements Closeable {
  static final String PASSWORD = "dummy-password";
  static final String PAGE = "hello from the origin";
  static final String PARENT =
      "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>";

  final Path keyStore;
  final Path certificate;
  final SSLContext tls = SSLContext.getInstance("TLS");
  private final Path folder;
  private final HttpServer plain;
  private final HttpsServer secure;

  Website(Path folder) throws Exception {
    this.folder = folder;
    keyStore = folder.resolve("keys.p12");
    new Tool(folder)
        .succeed(
            Path.of(Tool.JAVA).resolveSibling("keytool").toString(),
            "-genkeypair",
            "-alias",
            "site",
            "-keyalg",
            "EC",
            "-dname",
            "CN=allowed.test",
            "-ext",
            "san=dns:allowed.test",
            "-keystore",
            keyStore.toString(),
            "-storepass",
            PASSWORD);
    KeyStore keys = KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray());
    certificate =
        Files.writeString(
            folder.resolve("site.pem"),
            "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder().encodeToString(keys.getCertificate("site").getEncoded())
                + "\n-----END CERTIFICATE-----\n");
    KeyManagerFactory identity = KeyManagerFactory.getInstance("PKIX");
    identity.init(keys, PASSWORD.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(keys);
    tls.init(identity.getKeyManagers(), trust.getTrustManagers(), null);

    plain = HttpServer.create(new InetSocketAddress(Sockets.LOOPBACK_V4, 0), 0);
    secure = HttpsServer.create(new InetSocketAddress(Sockets.LOOPBACK_V4, 0), 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    for (HttpServer server : List.of(plain, secure)) {
      server.createContext(
          "/",
          exchange ->
              reply(
                  exchange,
                  PAGE + new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1)));
      server.createContext(
          "/maven/",
          exchange ->
              reply(
                  exchange,
                  "<project><modelVersion>4.0.0</modelVersion>"
                      + PARENT
                      + "<packaging>pom</packaging></project>"));
      server.createContext("/git/", this::uploadPack);
      server.start();
    }
  }

  void routeFrom(Rig rig) {
    rig.name("allowed.test", Rig.PUBLIC);
    rig.route(Rig.PUBLIC + ":80", plain.getAddress().getPort());
    rig.route(Rig.PUBLIC + ":443", secure.getAddress().getPort());
  }

  /** Git's smart protocol, for the repository in the folder {@code origin}. */
  private void uploadPack(HttpExchange exchange) throws IOException {
    boolean refs = exchange.getRequestMethod().equals("GET");
    ProcessBuilder git =
        new ProcessBuilder(
            Tool.find("git"),
            "upload-pack",
            "--stateless-rpc",
            refs ? "--advertise-refs" : "--no-strict",
            "origin");
    git.environment().clear();
    Process process = git.directory(folder.toFile()).start();
    try (OutputStream in = process.getOutputStream()) {
      exchange.getRequestBody().transferTo(in);
    }
    exchange
        .getResponseHeaders()
        .add(
            "Content-Type", "application/x-git-upload-pack-" + (refs ? "advertisement" : "result"));
    reply(
        exchange,
        (refs ? "001e# service=git-upload-pack\n0000" : "")
            + new String(process.getInputStream().readAllBytes(), ISO_8859_1));
  }

  private static void reply(HttpExchange exchange, String body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(body.getBytes(ISO_8859_1));
    }
  }

  @Override
  public void close() {
    plain.stop(0);
    secure.stop(0);
  }
}

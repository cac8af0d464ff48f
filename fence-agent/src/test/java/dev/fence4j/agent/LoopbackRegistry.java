package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.fence4j.Policy;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** Serves files under a name that only the tests' proxy can resolve. */
final class LoopbackRegistry implements AutoCloseable {
  /** Ends the name of a Python index's page in its JSON form. */
  static final String AS_JSON = "index.json";

  private static final String JSON_INDEX = "application/vnd.pypi.simple.v1+json";

  final List<String> logins = new CopyOnWriteArrayList<>();
  final Map<String, byte[]> files = new ConcurrentHashMap<>();
  final List<Path> folders = new CopyOnWriteArrayList<>();
  final List<String> served = new CopyOnWriteArrayList<>();

  private final HttpServer server;

  LoopbackRegistry() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
  }

  private void serve(HttpExchange exchange) throws IOException {
    if (host().equals(exchange.getRequestHeaders().getFirst("Host"))) {
      serveAnyHost(exchange);
    } else {
      exchange.sendResponseHeaders(404, -1);
      exchange.close();
    }
  }

  void serveAnyHost(HttpExchange exchange) throws IOException {
    try (exchange) {
      logins.addAll(exchange.getRequestHeaders().getOrDefault("Authorization", List.of()));
      // Maven's default repository lies one folder down.
      String path = exchange.getRequestURI().getPath().replaceFirst("^/(maven2/)?", "");
      boolean asJson =
          files.containsKey(path + AS_JSON)
              && String.valueOf(exchange.getRequestHeaders().getFirst("Accept"))
                  .startsWith(JSON_INDEX);
      byte[] body = content(asJson ? path + AS_JSON : path);
      // Keeping the connection would cost each small file a delayed acknowledgement.
      exchange.getResponseHeaders().add("Connection", "close");
      if (body == null) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      served.add(path);
      String type = path.endsWith("/") ? "text/html" : "a/b";
      exchange.getResponseHeaders().add("Content-Type", asJson ? JSON_INDEX : type);
      exchange.getResponseHeaders().add("Cache-Control", "max-age=3600");
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.sendResponseHeaders(200, head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  private byte @Nullable [] content(String path) throws IOException {
    if (path.endsWith(".sha1")) {
      // Maven 4 refuses a file that has no checksum.
      byte[] file = content(path.substring(0, path.lastIndexOf('.')));
      return file == null ? null : HexFormat.of().formatHex(digest("SHA-1", file)).getBytes(UTF_8);
    }
    for (Path folder : folders) {
      if (Files.isRegularFile(folder.resolve(path))) {
        return Files.readAllBytes(folder.resolve(path));
      }
    }
    return files.get(path);
  }

  void put(String path, String text) {
    files.put(path, text.getBytes(UTF_8));
  }

  /** From now on, only a cache can supply what has {@code name} in its path. */
  void withdraw(String name) {
    files.keySet().removeIf(path -> path.contains(name));
    served.clear();
  }

  String host() {
    return "registry.test:" + server.getAddress().getPort();
  }

  String url() {
    return "http://" + host();
  }

  /** A name alone opens no private address. The name itself is left for a toolchain to derive. */
  Policy reachable(Policy.Builder policy) {
    return policy.allowHost("127.0.0.1:" + server.getAddress().getPort()).build();
  }

  /** For the person's own earlier build, which fills their cache. */
  Policy forOwnBuild(Person person) {
    return reachable(person.policy().allowWrite(person.home).allowHost(host()));
  }

  static byte[] zip(Map<String, String> entries) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue().getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  static byte[] tarball(Path scratch, String top, Map<String, String> entries)
      throws IOException, InterruptedException {
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      Person.write(scratch.resolve(top).resolve(entry.getKey()), entry.getValue());
    }
    Process tar = new ProcessBuilder("tar", "-czf", "-", "-C", scratch.toString(), top).start();
    byte[] bytes = tar.getInputStream().readAllBytes();
    tar.waitFor();
    return bytes;
  }

  static byte[] digest(String algorithm, byte[] bytes) {
    try {
      return MessageDigest.getInstance(algorithm).digest(bytes);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalArgumentException(e);
    }
  }

  static Map<String, byte[]> mavenArtifact(String name) throws IOException {
    String base = "test/" + name + "/1/" + name + "-1";
    String pom =
        "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>"
            + name
            + "</artifactId><version>1</version></project>";
    return Map.of(
        base + ".pom", pom.getBytes(UTF_8), base + ".jar", zip(Map.of(name + ".txt", name)));
  }

  @Override
  public void close() {
    server.stop(0);
  }
}

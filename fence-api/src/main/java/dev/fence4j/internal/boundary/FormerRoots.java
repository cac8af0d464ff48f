package dev.fence4j.internal.boundary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Pem;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitSources;
import dev.fence4j.spi.Access;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Finds the roots that each of a command's clients would trust with no boundary, in Base64. Most of
 * their variables replace the roots, and outrank a settings file that names some.
 */
final class FormerRoots {
  static final String JVM_OPTIONS = "JAVA_TOOL_OPTIONS";

  private static final int MAX_FILE = 4 << 20;
  private static final String OPENSSL = "SSL_CERT_FILE";
  private static final String CURL = "CURL_CA_BUNDLE";
  private static final String REQUESTS = "REQUESTS_CA_BUNDLE";
  private static final String NODE = "NODE_EXTRA_CA_CERTS";
  private static final String NPM = "npm_config_cafile";

  /** These are set only if the command has them, since otherwise another variable is obeyed. */
  private static final List<String> OTHERS =
      Text.words(
"""
AWS_CA_BUNDLE DENO_CERT NIX_SSL_CERT_FILE CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE CODEX_CA_CERTIFICATE
NPM_CONFIG_CAFILE
""");

  private static final Pattern RELEVANT =
      Pattern.compile(
          "(?i).*(CERT|CA_?(BUNDLE|INFO|FILE)|HOME|CONFIG(_FILE|_GLOBAL|_SYSTEM)?$|JAVA_TOOL).*");

  private final SelectedBackend backend;
  private final Path directory;
  private final Map<String, String> child;
  private final Map<String, List<String>> files = new HashMap<>();

  FormerRoots(SelectedBackend backend, Path directory, Map<String, String> child) {
    this.backend = backend;
    this.directory = directory;
    this.child = child;
  }

  /** Whether the result can change with this variable. */
  static boolean dependsOn(String name) {
    return RELEVANT.matcher(name).matches();
  }

  /**
   * The roots by the variable that is to name them. Those of JVMs are under {@link #JVM_OPTIONS}.
   */
  Map<String, List<String>> byVariable() {
    List<String> system = system();
    Map<String, List<String>> roots = new TreeMap<>();
    List<String> openssl = named(OPENSSL).orElse(system);
    roots.put(OPENSSL, openssl);
    roots.put(CURL, named(CURL).orElse(openssl));
    List<String> requests = named(REQUESTS).or(() -> named(CURL)).orElse(system);
    roots.put(REQUESTS, requests);
    // An image may have named more roots for Node, in the variable that is now replaced.
    roots.put(NODE, named(NODE).orElse(backend.fence().sharesHostFiles() ? List.of() : system));
    roots.put("PIP_CERT", named("PIP_CERT").or(() -> set("cert", pipSettings())).orElse(requests));
    roots.put("GIT_SSL_CAINFO", named("GIT_SSL_CAINFO").or(() -> git(system)).orElse(openssl));
    String cargoHome = child.getOrDefault("CARGO_HOME", "~/.cargo");
    roots.put(
        "CARGO_HTTP_CAINFO",
        named("CARGO_HTTP_CAINFO")
            .or(() -> set("cainfo", Stream.of(".cargo/config.toml", cargoHome + "/config.toml")))
            .orElse(openssl));
    named(NPM).or(() -> set("cafile", npmSettings())).ifPresent(former -> roots.put(NPM, former));
    OTHERS.forEach(name -> named(name).ifPresent(former -> roots.put(name, former)));
    // The AWS tools bring roots of their own, and obey no other variable.
    roots.putIfAbsent("AWS_CA_BUNDLE", requests);
    roots.put(JVM_OPTIONS, jvm(system));
    return roots;
  }

  private List<String> system() {
    List<String> found =
        backend.fence() instanceof ExtendedFence own && !own.sharesHostFiles()
            ? Pem.certificatesIn(own.systemRoots(backend.check().mechanism()))
            : Pem.SYSTEM_FILES.stream()
                .map(this::certificatesIn)
                .filter(each -> !each.isEmpty())
                .findFirst()
                .orElse(List.of());
    return found.isEmpty() ? trustedBy(null) : found;
  }

  private Stream<String> pipSettings() {
    String config = child.getOrDefault("XDG_CONFIG_HOME", "~/.config");
    return Stream.concat(
        Stream.ofNullable(child.get("PIP_CONFIG_FILE")),
        Stream.of(config + "/pip/pip.conf", "~/.pip/pip.conf", "/etc/pip.conf"));
  }

  private Stream<String> npmSettings() {
    String user =
        child.getOrDefault(
            "npm_config_userconfig", child.getOrDefault("NPM_CONFIG_USERCONFIG", "~/.npmrc"));
    return Stream.of(".npmrc", user);
  }

  /** The setting may be for one URL, and then git trusts the system's roots elsewhere. */
  private Optional<List<String>> git(List<String> system) {
    GitLocations locations = GitLocations.of(backend.spec().context().environment(), Map.of());
    return set(
            "sslCAInfo",
            Stream.concat(
                Stream.of(".git/config"), GitSources.of(locations).stream().map(Path::toString)))
        .map(own -> Stream.concat(own.stream(), system.stream()).distinct().toList());
  }

  private Optional<List<String>> named(String variable) {
    return Optional.ofNullable(child.get(variable))
        .map(this::certificatesIn)
        .filter(each -> !each.isEmpty());
  }

  /** Those in the files that a key names, in settings files of the form {@code key = value}. */
  private Optional<List<String>> set(String key, Stream<String> settings) {
    Pattern line =
        Pattern.compile("(?im)^[ \\t]*(?:http\\.)?" + key + "[ \\t]*=[ \\t]*[\"']?([^\"'\\r\\n]+)");
    List<String> roots =
        settings
            .flatMap(file -> line.matcher(new String(read(file), UTF_8)).results())
            .limit(16)
            .flatMap(match -> certificatesIn(match.group(1).strip()).stream())
            .distinct()
            .toList();
    return roots.isEmpty() ? Optional.empty() : Optional.of(roots);
  }

  private List<String> jvm(List<String> system) {
    Optional<String> store = property("trustStore");
    Optional<String> file =
        store.or(
            () ->
                Optional.ofNullable(child.get("JAVA_HOME"))
                    .map(home -> home + "/lib/security/cacerts"));
    byte[] bytes = file.map(this::read).orElse(new byte[0]);
    if (bytes.length > 0) {
      try {
        // This type reads JKS too.
        KeyStore roots = KeyStore.getInstance("PKCS12");
        roots.load(
            new ByteArrayInputStream(bytes),
            property("trustStorePassword").map(String::toCharArray).orElse(null));
        return trustedBy(roots);
      } catch (IOException | GeneralSecurityException e) {
        Log.warn("The command's JVMs will not trust " + Text.quoted(file.orElse("")) + ": " + e);
      }
    }
    // Which JVM will run is unknown. A distribution's JVM trusts the system's roots, and any other
    // has much the same roots as this one.
    return Stream.concat(trustedBy(null).stream(), system.stream()).distinct().toList();
  }

  private Optional<String> property(String name) {
    return Pattern.compile("-Djavax\\.net\\.ssl\\." + name + "=(\"[^\"]*\"|'[^']*'|\\S*)")
        .matcher(child.getOrDefault(JVM_OPTIONS, ""))
        .results()
        .reduce((first, last) -> last)
        .map(match -> match.group(1).replaceAll("^[\"']|[\"']$", ""));
  }

  /** Null stands for this JVM's own store. */
  private static List<String> trustedBy(@Nullable KeyStore store) {
    List<String> roots = new ArrayList<>();
    try {
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(store);
      for (Certificate root :
          ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()) {
        roots.add(Base64.getEncoder().encodeToString(root.getEncoded()));
      }
    } catch (GeneralSecurityException e) {
      Log.warn("Cannot read the JVM's roots: " + e);
    }
    return roots;
  }

  private List<String> certificatesIn(String file) {
    return files.computeIfAbsent(file, name -> Pem.certificatesIn(new String(read(name), UTF_8)));
  }

  /** Nothing, unless it is a regular file that the child may read. */
  private byte[] read(String name) {
    try {
      Path file =
          directory
              .resolve(
                  name.replaceFirst(
                      "^~(?=/)", Matcher.quoteReplacement(child.getOrDefault("HOME", ""))))
              .toRealPath();
      Access access = backend.spec().resolved().files().access(file);
      if (access == Access.NONE || !Files.isRegularFile(file)) {
        return new byte[0];
      }
      // A running command could put a FIFO there now. Opened for writing too, that does not block.
      boolean mayBeSwapped = access == Access.WRITE && Files.isWritable(file);
      try (FileChannel channel =
          FileChannel.open(
              file,
              mayBeSwapped ? Set.of(READ, WRITE, NOFOLLOW_LINKS) : Set.of(READ, NOFOLLOW_LINKS))) {
        return Channels.newInputStream(channel)
            .readNBytes((int) Math.min(channel.size(), MAX_FILE));
      }
    } catch (IOException | InvalidPathException unreadable) {
      return new byte[0];
    }
  }
}

package dev.fence4j.internal.boundary;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.fence4j.internal.util.Pem;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has a child's clients trust the proxy's authority besides what they trusted before. Each gets a
 * variable that names a file in the temporary folder, with its former roots and that one.
 */
final class TrustFiles {
  private static final String PREFIX = ".roots-";
  private static final Pattern NAME = Pattern.compile("\\.roots-[0-9a-f]+\\.(?:pem|jks)");

  /** The store holds no secret, but a JVM that was given another password must be told this one. */
  private static final String PASSWORD = "changeit";

  private TrustFiles() {}

  /** Sets the variables. It writes nothing. */
  static void redirect(SelectedBackend backend, Path directory, Map<String, String> child) {
    Map<String, String> settings = new TreeMap<>(child);
    settings.keySet().removeIf(name -> !FormerRoots.dependsOn(name));
    Path folder = backend.spec().temporaryFolder();
    CommandCaches caches = backend.spec().caches();
    caches
        .formerRoots
        .get(
            List.of(directory, settings),
            () -> new FormerRoots(backend, directory, settings).byVariable())
        .forEach(
            (variable, roots) -> {
              boolean isJvm = variable.equals(FormerRoots.JVM_OPTIONS);
              Path file = folder.resolve(PREFIX + name(roots) + (isJvm ? ".jks" : ".pem"));
              caches.rootsByFile.put(file, roots);
              child.put(
                  variable,
                  isJvm ? jvmOptions(child.getOrDefault(variable, ""), file) : file.toString());
            });
  }

  private static String name(List<String> roots) {
    // Each string caches its hash, so this is quick. A collision only swaps two lists that the
    // child trusted already.
    return Integer.toHexString(roots.hashCode());
  }

  /** Ours come last, since the last of two settings holds. */
  private static String jvmOptions(String given, Path file) {
    return given
        + " -Djavax.net.ssl.trustStore=\""
        + file
        + "\""
        + (given.contains("trustStorePassword")
            ? " -Djavax.net.ssl.trustStorePassword=" + PASSWORD
            : "")
        + (given.contains("trustStoreType") ? " -Djavax.net.ssl.trustStoreType=JKS" : "");
  }

  /** Writes each file that these variables name, unless it is there as it was written. */
  static void write(BoundarySpec boundary, Map<String, String> child, Certificate authority)
      throws IOException {
    CommandCaches caches = boundary.caches();
    Matcher names = NAME.matcher(String.join("\n", child.values()));
    for (String name : names.results().map(MatchResult::group).distinct().toList()) {
      Path file = boundary.temporaryFolder().resolve(name);
      List<String> roots = caches.rootsByFile.get(file).orElse(null);
      synchronized (caches.rootFilesLock) {
        if (roots != null
            && !caches.rootFiles.get(file).equals(Optional.of(ExposedFiles.stamp(file)))) {
          ExposedFiles.replace(file, render(name, roots, authority), boundary.folder());
          caches.rootFiles.put(file, ExposedFiles.stamp(file));
        }
      }
    }
  }

  private static byte[] render(String name, List<String> former, Certificate authority)
      throws IOException {
    try {
      List<String> roots = new ArrayList<>(former);
      roots.add(Base64.getEncoder().encodeToString(authority.getEncoded()));
      return name.endsWith(".jks") ? keyStore(roots) : pem(roots);
    } catch (GeneralSecurityException e) {
      throw new IOException("Cannot write the roots that the command is to trust", e);
    }
  }

  private static byte[] pem(List<String> roots) {
    StringBuilder text = new StringBuilder();
    roots.forEach(root -> text.append(Pem.block(root)));
    return text.toString().getBytes(US_ASCII);
  }

  /** JKS, since a JVM that is given no password finds no roots in a PKCS12 file. */
  private static byte[] keyStore(List<String> roots) throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    for (String root : roots) {
      try {
        Certificate parsed =
            factory.generateCertificate(new ByteArrayInputStream(Base64.getDecoder().decode(root)));
        store.setCertificateEntry("root-" + store.size(), parsed);
      } catch (CertificateException | IllegalArgumentException unusableByAJvm) {
        // A JVM could not have trusted it before either.
      }
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    store.store(bytes, PASSWORD.toCharArray());
    return bytes.toByteArray();
  }
}

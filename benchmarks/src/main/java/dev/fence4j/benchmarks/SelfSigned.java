package dev.fence4j.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A new key and certificate for {@code localhost}. */
final class SelfSigned {
  static final String PASSWORD = "dummy-password";

  private SelfSigned() {}

  static Certificate of(KeyStore keys) throws GeneralSecurityException {
    return keys.getCertificate("host");
  }

  static SSLContext server(KeyStore keys) throws GeneralSecurityException {
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, PASSWORD.toCharArray());
    SSLContext server = SSLContext.getInstance("TLS");
    server.init(managers.getKeyManagers(), null, null);
    return server;
  }

  static KeyStore keys() throws Exception {
    Path folder = Files.createTempDirectory("fence-benchmark");
    Path file = folder.resolve("host.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    new ProcessBuilder(
            keytool,
            "-genkeypair",
            "-alias",
            "host",
            "-keyalg",
            "EC",
            "-dname",
            "CN=localhost",
            "-ext",
            "san=dns:localhost",
            "-keystore",
            file.toString(),
            "-storepass",
            PASSWORD)
        .start()
        .waitFor();
    KeyStore keys = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    Files.delete(file);
    Files.delete(folder);
    return keys;
  }
}

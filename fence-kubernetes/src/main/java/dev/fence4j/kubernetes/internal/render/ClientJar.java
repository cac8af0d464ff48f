package dev.fence4j.kubernetes.internal.render;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.fence4j.kubernetes.internal.pod.SpawnedClient;
import dev.fence4j.spi.GeneratedFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * {@link SpawnedClient} as a jar of its own, since the host's class path may be one that no JVM can
 * be given.
 */
final class ClientJar {
  private static final byte[] CONTENT = pack();

  private ClientJar() {}

  static GeneratedFile in(Path folder) {
    return GeneratedFile.of(
        folder.resolve("client.jar"),
        CONTENT,
        () -> "A program that stands for the command, where a process is needed\n");
  }

  /** With no variable of the spawner's, since some give a JVM options. */
  static List<String> argv(GeneratedFile jar) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return List.of(
        "/usr/bin/env",
        "-i",
        "PATH=/usr/bin:/bin",
        "LC_ALL=C.UTF-8",
        java,
        "-Xmx32m",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-jar",
        jar.path().toString());
  }

  private static byte[] pack() {
    String name = SpawnedClient.class.getName();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream jar = new ZipOutputStream(bytes);
        InputStream code =
            requireNonNull(
                SpawnedClient.class.getResourceAsStream(
                    SpawnedClient.class.getSimpleName() + ".class"))) {
      jar.putNextEntry(new ZipEntry("META-INF/MANIFEST.MF"));
      jar.write(("Manifest-Version: 1.0\nMain-Class: " + name + "\n").getBytes(US_ASCII));
      jar.putNextEntry(new ZipEntry(name.replace('.', '/') + ".class"));
      code.transferTo(jar);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}

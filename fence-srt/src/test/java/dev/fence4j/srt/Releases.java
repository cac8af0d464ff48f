package dev.fence4j.srt;

import dev.fence4j.Check;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The real releases of srt that the tests run, as {@code .ci/setup.d/srt} installs them. */
final class Releases {
  private static final Path FOLDER =
      Path.of(System.getProperty("fence.srtFolder", "/opt/fence-ci"));

  private static Check check;

  private Releases() {}

  /** In CI each lane has one release, since every launch costs half a second. Elsewhere, both. */
  static List<String> inThisLane() {
    return switch (System.getProperty("fence.lane", "")) {
      case "root" -> List.of("0.0.84");
      case "user" -> List.of("0.0.79");
      default -> Installation.TESTED;
    };
  }

  static String newestInThisLane() {
    return inThisLane().get(inThisLane().size() - 1);
  }

  static Path bin(String version) {
    return FOLDER.resolve("srt-" + version + "/bin");
  }

  static Path packageOf(String version) {
    Path folder = FOLDER.resolve("srt-" + version + "/lib/node_modules/" + NpmPackage.NAME);
    Rig.need(Files.isDirectory(folder), "srt " + version + " in " + folder);
    return folder;
  }

  static Srt backend(String version) {
    Path srt = bin(version).resolve("srt");
    Rig.need(Files.exists(srt), srt.toString());
    return Srt.builder().program(srt).build();
  }

  /** For the tests whose stand-ins run the real Node and its tools. Checked once. */
  static synchronized void needRealBackend() throws IOException {
    if (check == null) {
      try (Sandbox sandbox = Sandbox.builder().backend(backend(newestInThisLane())).build()) {
        check = sandbox.check().get(0);
      }
    }
    Rig.need(check.usable(), "a usable " + check);
  }

  static Path node() {
    return Stream.of(System.getenv("PATH").split(":", -1))
        .map(folder -> Path.of(folder, "node"))
        .filter(Files::isExecutable)
        .findFirst()
        .orElse(Path.of("/usr/bin/node"));
  }
}

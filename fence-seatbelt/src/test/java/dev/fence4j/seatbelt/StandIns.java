package dev.fence4j.seatbelt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Fence;
import dev.fence4j.testkit.internal.ForwardingFence;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Scripts in the place of {@code sandbox-exec} and {@code log}. They test plumbing only: nothing
 * that passes with them shows that Seatbelt enforces anything.
 */
final class StandIns implements AutoCloseable {
  final Path root;
  final Path bin;
  final Path work;

  StandIns() throws IOException {
    this("sandbox-exec.sh");
  }

  StandIns(String sandboxExec) throws IOException {
    needProgram("/usr/bin/perl");
    needProgram("/usr/bin/python3");
    root = Files.createTempDirectory(Path.of("/var/tmp"), "seatbelt").toRealPath();
    bin = Files.createDirectory(root.resolve("bin"));
    work = Files.createDirectory(root.resolve("work"));
    install(sandboxExec, "sandbox-exec");
    install("log.py", "log");
    set("canary", LogMessageTest.entry("Sandbox: sh(1) deny(1) file-read-data /canary\nTAG"));
  }

  private void install(String resource, String name) throws IOException {
    try (InputStream script = StandIns.class.getResourceAsStream(resource)) {
      Files.copy(script, bin.resolve(name));
    }
    Files.setPosixFilePermissions(bin.resolve(name), PosixFilePermissions.fromString("rwx------"));
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, "This machine lacks " + what);
  }

  static void needProgram(String path) {
    need(Files.isExecutable(Path.of(path)), path);
  }

  static void needOnPath(String name) {
    need(
        Stream.of(System.getenv().getOrDefault("PATH", "").split(":"))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, name))),
        name + " on its PATH");
  }

  /** Writes one of the files that tell the scripts how to behave. */
  void set(String name, String... lines) throws IOException {
    Files.writeString(bin.resolve(name), String.join("\n", lines));
  }

  Seatbelt.Builder backend() {
    return Seatbelt.builder()
        .programs(
            new Programs(bin.resolve("sandbox-exec"), bin.resolve("log"), Programs.SYSTEM.perl()));
  }

  /** The backend, marked as enforcing nothing so that it is spared the trial. */
  Fence untried() {
    Fence backend = backend().build();
    return ForwardingFence.untried(backend);
  }

  Sandbox open(Fence fence) throws IOException {
    return Sandbox.builder()
        .backend(fence)
        .hostEnvironment(Map.of("PATH", "/usr/bin:/bin", "HOME", root + "/home"))
        .build();
  }

  Policy.Builder policy() {
    return Policy.builder().allowWrite(work);
  }

  Command sh(String script) {
    return Command.of("/bin/sh", "-c", script)
        .withDirectory(work)
        .withTimeout(Duration.ofMinutes(1));
  }

  @Override
  public void close() throws IOException {
    Requests.delete(root);
  }
}

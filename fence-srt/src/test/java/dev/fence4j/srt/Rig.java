package dev.fence4j.srt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Fence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A folder outside the private /tmp, with a fake home, and the sandboxes that a test opens. */
final class Rig implements AutoCloseable {
  static final String PATH = Releases.node().getParent() + ":/usr/bin:/bin";

  final Path root;
  final Path work;
  final Path home;
  private final List<Sandbox> opened = new ArrayList<>();

  Rig() throws IOException {
    root = Files.createTempDirectory(Path.of("/var/tmp"), "srt-rig").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    home = Files.createDirectory(root.resolve("home"));
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, "This machine lacks " + what);
  }

  Sandbox.Builder builder(Fence fence, String path) {
    return Sandbox.builder()
        .backend(fence)
        .hostEnvironment(Map.of("PATH", path, "HOME", home.toString()));
  }

  Sandbox open(Sandbox.Builder builder) throws IOException {
    opened.add(builder.build());
    return opened.get(opened.size() - 1);
  }

  Sandbox openUsable(Sandbox.Builder builder) throws IOException {
    Sandbox sandbox = open(builder);
    Check check = sandbox.check().get(0);
    need(check.usable(), "a usable " + check);
    return sandbox;
  }

  /** A sandbox that finds no proxy of Fence's. */
  Sandbox.Builder withoutProxy(Fence fence, String path) {
    return builder(fence, path).classLoader(ClassLoader.getPlatformClassLoader());
  }

  Policy.Builder policy() {
    return Policy.builder().allowWrite(work);
  }

  Command sh(String script, Object... parameters) {
    return Command.of(Invocation.words(List.of("/bin/sh", "-c", script, "sh"), List.of(parameters)))
        .withDirectory(work)
        .withTimeout(Duration.ofMinutes(1));
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  static Path chmod(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  static Path program(Path file, String text) throws IOException {
    return chmod(write(file, text), "rwxr-xr-x");
  }

  /** Lays out a package named as srt's is, and returns its script. */
  Path standIn(String version, String script) throws IOException {
    Path folder = root.resolve("stand-in/package");
    write(
        folder.resolve("package.json"),
        "{\"name\": \"%s\", \"version\": \"%s\", \"type\": \"module\"}"
            .formatted(NpmPackage.NAME, version));
    for (String processor : List.of("x64", "arm64")) {
      program(
          folder.resolve("vendor/seccomp/" + processor + "/apply-seccomp"),
          "#!/bin/sh\nexec \"$@\"\n");
    }
    Path cli = program(folder.resolve("dist/cli.js"), "#!/usr/bin/env node\n" + script);
    try (Stream<Path> paths = Files.walk(root.resolve("stand-in"))) {
      for (Path path : paths.toList()) {
        chmod(path, "rwxr-xr-x");
      }
    }
    return cli;
  }

  /** Runs a command with no fence, and returns all that it printed. It must succeed. */
  String outside(Object... argv) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(Invocation.words(List.of(argv))).directory(work.toFile());
    builder.redirectErrorStream(true).environment().clear();
    builder.environment().putAll(Map.of("PATH", PATH, "HOME", home.toString()));
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .as(what)
          .isLessThan(Duration.ofMinutes(1));
      Thread.sleep(20);
    }
  }

  @Override
  public void close() throws IOException {
    opened.forEach(Sandbox::close);
    new ProcessBuilder("rm", "-rf", root.toString()).start().onExit().join();
  }
}

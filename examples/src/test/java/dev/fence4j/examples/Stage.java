package dev.fence4j.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A project folder and a fake home, in a parent that the examples do not grant. */
final class Stage implements AutoCloseable {
  final Path root = Files.createTempDirectory(Path.of("/var/tmp"), "example").toRealPath();
  final Path work = Files.createDirectory(root.resolve("work"));
  private final Path home = Files.createDirectory(root.resolve("home"));

  Stage() throws IOException {}

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  Sandbox sandbox(String backend) throws IOException {
    try (Sandbox tried = Sandbox.builder().backend(backend).build()) {
      Check check = tried.check().get(0);
      need(check.usable(), check.toString());
    }
    return builder().backend(backend).build();
  }

  /** For controls. */
  Sandbox unfenced() throws IOException {
    return builder().unfenced("a test's control").build();
  }

  private Sandbox.Builder builder() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.put("HOME", home.toString());
    return Sandbox.builder().hostEnvironment(variables);
  }

  /**
   * Runs an example in {@link #work} as docs/getting-started.md says to, and returns its output.
   */
  String main(Class<?> example, Map<String, String> variables, String input, String... arguments)
      throws Exception {
    sandbox("bubblewrap").close();
    Path out = root.resolve("out");
    Path err = root.resolve("err");
    Path target = Path.of("target").toAbsolutePath();
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                target + "/classes:" + target + "/lib/*",
                example.getName())
            .directory(work.toFile())
            .redirectInput(Files.writeString(root.resolve("in"), input).toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.command().addAll(List.of(arguments));
    builder.environment().clear();
    builder.environment().putAll(Map.of("PATH", System.getenv("PATH"), "HOME", home.toString()));
    builder.environment().putAll(variables);
    Process process = builder.start();
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("It ended").isTrue();
      assertThat(process.exitValue()).as(Files.readString(err)).isZero();
      return Files.readString(out);
    } finally {
      process.destroyForcibly();
    }
  }

  @Override
  public void close() throws IOException {
    new ProcessBuilder("rm", "-rf", root.toString()).start().onExit().join();
  }
}

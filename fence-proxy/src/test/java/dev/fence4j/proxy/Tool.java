package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.shaded.guava.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Assumptions;

/** Runs real programs in a fake home, with no variable that the test did not give. */
final class Tool {
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

  record Result(int status, String output) {}

  private final Path home;
  private final Map<String, String> environment = new HashMap<>();

  Tool(Path home) {
    this.home = home;
    env("PATH", System.getenv("PATH")).env("HOME", home.toString()).env("GIT_CONFIG_NOSYSTEM", "1");
  }

  /** A skip that says what is missing; a failure where the tools are required. */
  static void need(boolean present, String what) {
    assertThat(present || !Boolean.getBoolean("fence.required"))
        .as("this test needs " + what)
        .isTrue();
    Assumptions.assumeTrue(present, "this test needs " + what);
  }

  static String find(String program) {
    Optional<Path> found =
        Splitter.on(File.pathSeparator)
            .splitToStream(System.getenv("PATH") + ":/usr/sbin")
            .map(folder -> Path.of(folder, program))
            .filter(Files::isExecutable)
            .findFirst();
    need(found.isPresent(), program);
    return found.orElseThrow().toString();
  }

  Tool env(String name, Object value) {
    environment.put(name, value.toString());
    return this;
  }

  Process start(Path log, String... command) throws IOException {
    List<String> argv = new ArrayList<>(List.of(command));
    argv.set(0, command[0].startsWith("/") ? command[0] : find(command[0]));
    ProcessBuilder builder =
        new ProcessBuilder(argv)
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    process.getOutputStream().close();
    return process;
  }

  static void stop(Process process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }

  Result run(String... command) throws IOException, InterruptedException {
    Path log = Files.createTempFile(home, "output", ".txt");
    Process process = start(log, command);
    try {
      return new Result(process.waitFor(), Files.readString(log, ISO_8859_1));
    } finally {
      stop(process);
    }
  }

  String succeed(String... command) throws IOException, InterruptedException {
    Result result = run(command);
    assertThat(result.status()).as(result.output()).isZero();
    return result.output();
  }

  String fail(String... command) throws IOException, InterruptedException {
    Result result = run(command);
    assertThat(result.status()).as(result.output()).isNotZero();
    return result.output();
  }

  /** Makes a repository whose one commit has {@code message}. */
  Path repository(String message) throws IOException, InterruptedException {
    succeed("git", "init", "-q", "-b", "main", "origin");
    succeed(
        "git",
        "-C",
        "origin",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "--allow-empty",
        "-qm",
        message);
    return home.resolve("origin");
  }
}

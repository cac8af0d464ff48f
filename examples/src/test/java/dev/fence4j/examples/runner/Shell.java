package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A person's shell: a fake home, a project folder, and {@code $FENCE} for the real script. */
final class Shell implements AutoCloseable {
  static final Path SCRIPT = Path.of("fence").toAbsolutePath();

  record Result(int status, String out, String err) {}

  final Path root;
  final Path work;

  Shell() throws IOException {
    try (Sandbox sandbox = Sandbox.open()) {
      List<Check> checks = sandbox.check();
      need(checks.stream().anyMatch(Check::usable), "No backend is usable: " + checks);
    }
    root = Files.createTempDirectory(Path.of("/var/tmp"), "shell").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    Files.writeString(
        Files.createDirectory(root.resolve("home")).resolve(".gitconfig"),
        "[user]\nname = Test\nemail = test@example.org\n");
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  /** The runner without its script, which would choose the locale and the JVM's options. */
  static String java(String options) {
    return "\"$JAVA_HOME/bin/java\" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
        + options
        + " -jar \"${FENCE%/*}/target/fence-examples.jar\"";
  }

  void need(String probe) throws Exception {
    need(run(probe).status() == 0, "This fails here: " + probe);
  }

  ProcessBuilder prepare(String script) {
    ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", script).directory(work.toFile());
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH", System.getenv("PATH"),
                "HOME", root.resolve("home").toString(),
                "JAVA_HOME", System.getProperty("java.home"),
                "FENCE", SCRIPT.toString()));
    return builder;
  }

  Result run(String script) throws Exception {
    Path out = root.resolve("out");
    Path err = root.resolve("err");
    Process process =
        prepare(script).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      process.getOutputStream().close();
      assertThat(process.waitFor(5, TimeUnit.MINUTES)).as("%s ended", script).isTrue();
      return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  @Override
  public void close() throws IOException {
    new ProcessBuilder("rm", "-rf", root.toString()).start().onExit().join();
  }
}

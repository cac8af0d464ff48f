package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Real bubblewrap, a fake home and a writable folder, none of them under the private /tmp. */
final class Rig implements AutoCloseable {
  static final String PATH = "/usr/bin:/bin:/usr/sbin";

  final Path root;
  final Path work;
  final Sandbox sandbox;

  Rig() throws IOException {
    this(Sandbox.builder().backend("bubblewrap"));
  }

  Rig(Sandbox.Builder builder) throws IOException {
    try (Sandbox plain = Sandbox.builder().backend("bubblewrap").build()) {
      Check check = plain.check().get(0);
      need(check.usable(), check.toString());
    }
    root = Files.createTempDirectory(Path.of("/var/tmp"), "rig").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    sandbox = builder.hostEnvironment(environment()).build();
  }

  Map<String, String> environment() {
    return Map.of("PATH", PATH, "HOME", root.resolve("home").toString());
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  static String needProgram(String path) {
    need(Files.isExecutable(Path.of(path)), path + " is not installed");
    return path;
  }

  Policy.Builder policy() {
    return Policy.builder().allowWrite(work);
  }

  Command command(String... argv) {
    return Command.of(argv).withDirectory(work).withTimeout(Duration.ofMinutes(2));
  }

  Outcome shell(Policy.Builder policy, String script) throws Exception {
    return sandbox.run(policy.build(), command("sh", "-c", script));
  }

  /** Runs a command with no fence, and returns all that it printed. */
  String outside(String... argv) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(List.of(argv)).directory(root.toFile());
    builder.redirectErrorStream(true).environment().clear();
    builder.environment().putAll(environment());
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  @Override
  public void close() throws IOException {
    sandbox.close();
    new ProcessBuilder("rm", "-rf", root.toString()).start().onExit().join();
  }
}

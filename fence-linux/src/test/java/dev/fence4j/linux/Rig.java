package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.spi.Fence;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real backend, a fake home and a writable folder, none of them under the private /tmp. */
final class Rig implements AutoCloseable {
  static final String PATH = "/usr/bin:/bin:/usr/sbin";

  private static final Map<String, Check> CHECKS = new HashMap<>();

  final Path root;
  final Path work;
  final Sandbox sandbox;

  Rig() throws IOException {
    this(Sandbox.builder().backend("bubblewrap"));
  }

  /** A backend's id or {@code mounts}, and after it any limit on the Landlock ABI. */
  Rig(String backend) throws IOException {
    this(backend, Sandbox.builder().backend(fence(backend)));
  }

  Rig(Sandbox.Builder builder) throws IOException {
    this("bubblewrap", builder);
  }

  Rig(String needed, Sandbox.Builder builder) throws IOException {
    Check check = CHECKS.get(needed);
    if (check == null) {
      try (Sandbox plain = Sandbox.builder().backend(fence(needed)).build()) {
        check = plain.check().get(0);
        CHECKS.put(needed, check);
      }
    }
    need(check.usable(), check.toString());
    root = Files.createTempDirectory(Path.of("/var/tmp"), "rig").toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    sandbox = builder.hostEnvironment(environment()).build();
  }

  static Fence fence(String backend) {
    int abi = backend.contains(" ") ? Integer.parseInt(backend.replaceFirst(".* ", "")) : 99;
    return backend.startsWith("landlock")
        ? Landlock.builder().landlockAbiAtMost(abi).build()
        : Bubblewrap.builder()
            .useMounts(backend.startsWith("mounts"))
            .landlockAbiAtMost(abi)
            .build();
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

  /** The kernel's, whatever the backend's limit. */
  int landlockAbi() throws Exception {
    return Integer.parseInt(unfenced("print(libc.syscall(444, None, 0, 1))"));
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

  static String python() {
    return needProgram("/usr/bin/python3");
  }

  static String resource(String name) throws IOException {
    try (InputStream in = Rig.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  static String[] pythonArgv(String script, Object... arguments) throws IOException {
    return Stream.concat(
            Stream.of(python(), "-IBS", "-c", resource("prelude.py") + script),
            Stream.of(arguments).map(Object::toString))
        .toArray(String[]::new);
  }

  Outcome python(Policy.Builder policy, String script, Object... arguments) throws Exception {
    return sandbox.run(policy.build(), command(pythonArgv(script, arguments)));
  }

  /** What some fenced lines of Python print. They must succeed. */
  String printed(Policy.Builder policy, String script, Object... arguments) throws Exception {
    Outcome outcome = python(policy, script, arguments);
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    return outcome.stdout().strip();
  }

  String unfenced(String script, Object... arguments) throws Exception {
    return outside(pythonArgv(script, arguments)).strip();
  }

  Talk talk(Policy.Builder policy, String script) throws IOException {
    return new Talk(sandbox.start(policy.build(), command(pythonArgv(script))));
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

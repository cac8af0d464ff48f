package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A work folder, a fake home, and sandboxes that are closed after each case. */
@Timeout(120)
@ExtendWith(Lanes.class)
abstract class Rig {
  Path root;
  Path work;
  Path home;
  private final List<Sandbox> sandboxes = new ArrayList<>();

  @BeforeEach
  final void layOut(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    work = Files.createDirectory(root.resolve("work"));
    home = Files.createDirectory(root.resolve("home"));
  }

  @AfterEach
  final void closeSandboxes() {
    sandboxes.forEach(Sandbox::close);
  }

  final Sandbox open(Docker.Builder docker) throws IOException {
    return open(docker, Sandbox.builder());
  }

  final Sandbox open(Docker.Builder docker, Sandbox.Builder builder) throws IOException {
    Map<String, String> environment =
        Map.of(
            "PATH",
            TestEngine.PATH,
            "HOME",
            home.toString(),
            "USER",
            "someone",
            "KEY",
            "dummy-key");
    Sandbox sandbox = builder.backend(docker.build()).hostEnvironment(environment).build();
    sandboxes.add(sandbox);
    return sandbox;
  }

  static Docker.Builder busybox() {
    return TestEngine.docker(TestEngine.BUSYBOX);
  }

  /** With no image, no engine is asked. */
  final Plan preview(Docker.Builder docker, Policy.Builder policy) throws IOException {
    return open(docker).plan(policy.build(), sh("true"));
  }

  final Policy.Builder writing() {
    return Policy.builder().allowWrite(work);
  }

  final Command sh(String script, Object... parameters) {
    List<String> argv = new ArrayList<>(List.of("sh", "-c", script, "sh"));
    Stream.of(parameters).map(Object::toString).forEach(argv::add);
    return Command.of(argv).withDirectory(work).withTimeout(Duration.ofSeconds(60));
  }

  static String succeed(Sandbox sandbox, Policy.Builder policy, Command command) throws Exception {
    Outcome outcome = sandbox.run(policy.build(), command);
    assertThat(outcome.exitCode()).as("%s%s", outcome.stdout(), outcome.stderr()).isZero();
    assertThat(outcome.failures()).isEmpty();
    return outcome.stdout().strip();
  }

  /** Returns once the script has begun. */
  final FencedProcess start(
      Sandbox sandbox, Policy.Builder policy, String script, Object... parameters)
      throws IOException {
    FencedProcess process = sandbox.start(policy.build(), sh("echo; " + script, parameters));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  static String containerOf(FencedProcess process) {
    return "fence-" + process.plan().launchId();
  }

  /** Runs a script on the host, in the work folder and with the fake home. */
  final String onHost(String script, Object... parameters) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(sh(script, parameters).argv()).directory(work.toFile());
    builder.redirectErrorStream(true).environment().clear();
    builder.environment().putAll(Map.of("PATH", TestEngine.PATH, "HOME", home.toString()));
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  /** The test engine, through a client that runs {@code script} first. There, $real is docker. */
  final Engine through(String script) throws Exception {
    Path client = Files.createTempDirectory(root, "bin").resolve("docker");
    String real = TestEngine.get().config.client().program().toString();
    String text = "#!/bin/sh\nreal=" + real + "\n" + script + "\nexec $real \"$@\"\n";
    // Written here, it could be "busy": a child of another case may inherit the open file.
    onHost("printf %s \"$1\" > \"$2\" && chmod 700 \"$2\"", text, client);
    return TestEngine.get().withProgram(client);
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** The case's timeout ends a wait in vain. */
  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      Thread.sleep(50);
    }
  }
}

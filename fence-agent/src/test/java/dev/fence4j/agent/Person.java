package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.internal.launch.CacheCopier;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Egress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A fake home, a project and the variables of whoever owns them. */
final class Person implements AfterEachCallback {
  static final String SECRET = "dummy-s3cret";

  final Path root = newRoot();
  final Path home = folder(root.resolve("my home"));
  final Path project = folder(root.resolve("project"));
  final Map<String, String> variables =
      new HashMap<>(Map.of("HOME", home.toString(), "PATH", "/usr/bin:/bin", "LANG", "C.UTF-8"));

  /** What {@link #fenced} uses. The property runs every such test on another backend. */
  Consumer<Sandbox.Builder> backend =
      builder -> builder.backend(System.getProperty("fence.backend", "bubblewrap"));

  private final List<Path> tools = new ArrayList<>();

  /** Not under /tmp, which a launch does not see. */
  private static Path newRoot() {
    try {
      return Files.createTempDirectory(Path.of("/var/tmp"), "fence-person").toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Path folder(Path path) {
    try {
      return Files.createDirectories(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Path write(Path file, String text) throws IOException {
    folder(file.resolve("..").normalize());
    return Files.writeString(file, text);
  }

  Path has(String inHome, String text) throws IOException {
    return write(home.resolve(inHome), text);
  }

  /** Puts a script first on the PATH. */
  Path installs(Path file, String script) throws IOException {
    write(file, "#!/bin/sh\n" + script);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    variables.merge("PATH", String.valueOf(file.getParent()), (rest, first) -> first + ":" + rest);
    return file;
  }

  /** Puts the machine's {@code program} first on the PATH, looking in {@code folders} first. */
  void uses(String program, String folders) {
    variables.merge("PATH", find(program, folders), (rest, first) -> first + ":" + rest);
  }

  static String find(String program, String folders) {
    return Stream.of((folders + ":" + System.getenv("PATH")).split(":"))
        .filter(entry -> entry.startsWith("/") && Files.isExecutable(Path.of(entry, program)))
        .findFirst()
        .orElseThrow(() -> lacks(program));
  }

  /** Only the tested release, never the machine's own. */
  void usesAgent(String program) {
    uses("node", "");
    usesInstalled(program, "FENCE_AGENTS", "");
  }

  /** One of the releases that {@code .ci/setup.d/toolchains} installs. */
  void usesBuildTool(String release, String program) {
    usesInstalled(program, "FENCE_BUILD_TOOLS", release + "/bin");
  }

  /** 3.9, 4, or else the machine's. */
  void usesMaven(String release) throws IOException {
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    variables.put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    switch (release) {
      case "4" -> usesBuildTool("maven-4", "mvn");
      case "3.9" -> {
        // The checkout may lie under /tmp.
        tools.add(maven39());
        uses("mvn", maven39() + "/bin");
      }
      default -> uses("mvn", "");
    }
  }

  /** The one that is unpacked for the contract of a backend that these tests depend on. */
  private static Path maven39() throws IOException {
    return CacheCopier.entries(Path.of("../fence-linux/target").toRealPath()).stream()
        .filter(folder -> String.valueOf(folder.getFileName()).startsWith("apache-maven-3.9"))
        .findFirst()
        .orElseThrow(() -> lacks("Maven 3.9 in fence-linux/target"));
  }

  private void usesInstalled(String program, String variable, String below) {
    Path folder = Path.of(System.getenv().getOrDefault(variable, ""), below);
    if (!folder.isAbsolute() || !Files.isExecutable(folder.resolve(program))) {
      throw lacks(Path.of(below, program) + " in " + variable);
    }
    uses(program, folder.toString());
  }

  static RuntimeException lacks(String what) {
    String message = "This machine lacks " + what;
    return Boolean.getBoolean("fence.required") && !OperatingSystem.MACOS.isCurrent()
        ? fail(message)
        : abort(message);
  }

  void usesBackend(String id) {
    backend = builder -> builder.backend(id);
  }

  Sandbox.Builder sandbox() {
    return Sandbox.builder().hostEnvironment(variables);
  }

  /** With the real proxy, for which every name is this machine, so that no query is ever sent. */
  Sandbox fenced() throws FenceException {
    return fenced(ServiceLoader.load(Egress.class).findFirst().orElseThrow());
  }

  Sandbox fenced(Egress proxy) throws FenceException {
    List<InetAddress> loopback = List.of(InetAddress.getLoopbackAddress());
    Sandbox.Builder builder = sandbox();
    backend.accept(builder);
    Sandbox sandbox =
        builder
            .egress(
                (ProxyProvider)
                    request -> ((ProxyProvider) proxy).open(request.withResolver(name -> loopback)))
            .build();
    try {
      sandbox.run(Policy.builder().build(), command("true"));
    } catch (FenceException e) {
      sandbox.close();
      if (e.code().equals(FenceException.BACKEND_MISSING)) {
        throw lacks(e.problem());
      }
      throw e;
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return sandbox;
  }

  Policy.Builder policy() {
    Policy.Builder policy = Policy.builder().allowWrite(project);
    tools.forEach(policy::allowRead);
    return policy;
  }

  Command command(String... argv) {
    return Command.of(argv).withDirectory(project).withTimeout(Duration.ofMinutes(4));
  }

  Command shell(String script) {
    return command("sh", "-ec", script);
  }

  static Outcome succeeded(Outcome outcome) {
    assertThat(outcome.exitCode())
        .as("%s%n%s%n%s", outcome.stdout(), outcome.stderr(), outcome.refusals())
        .isZero();
    return outcome;
  }

  static List<String> hosts(Plan plan) {
    return plan.policy().allowedHosts().stream().map(Object::toString).toList();
  }

  /** Every entry's mode and time, and each file's bytes. */
  static Map<String, String> snapshot(Path folder) throws IOException {
    Map<String, String> entries = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.toList()) {
        entries.put(
            folder.relativize(path).toString(),
            Files.getPosixFilePermissions(path, NOFOLLOW_LINKS).stream().sorted().toList()
                + " "
                + Files.getLastModifiedTime(path, NOFOLLOW_LINKS)
                + (Files.isRegularFile(path, NOFOLLOW_LINKS)
                    ? Files.readString(path, ISO_8859_1)
                    : ""));
      }
    }
    return entries;
  }

  void assertHomeIs(Map<String, String> before) throws IOException {
    Map<String, String> after = snapshot(home);
    assertThat(after.keySet()).isEqualTo(before.keySet());
    assertThat(after.keySet())
        .allMatch(name -> String.valueOf(after.get(name)).equals(before.get(name)));
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    Trees.delete(root);
  }
}

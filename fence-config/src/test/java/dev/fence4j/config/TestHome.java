package dev.fence4j.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.config.internal.layers.MachineFolder;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A user's machine: a fake home, a project beside it, and what the layers told them. */
public final class TestHome implements AutoCloseable {
  public final Path root =
      Files.createTempDirectory(Path.of("/var/tmp"), "fence-home").toRealPath();
  public final Path home = Files.createDirectory(root.resolve("home"));
  public final Path project = Files.createDirectory(root.resolve("project"));
  public final Path machineFile = home.resolve(".config/fence/machine.json");
  public final Path projectFile = project.resolve(".fence.json");
  final Map<String, String> environment =
      new HashMap<>(Map.of("HOME", home.toString(), "PATH", System.getenv("PATH")));
  public final List<String> notices = new CopyOnWriteArrayList<>();

  public TestHome() throws IOException {}

  /** A named skip, or a failure where everything must be present. */
  public static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  /** Runs a script unfenced in the project, with the fake home, and gives its status. */
  public int outside(String script) throws IOException, InterruptedException {
    ProcessBuilder shell = new ProcessBuilder("/bin/sh", "-c", script).directory(project.toFile());
    shell.environment().clear();
    shell.environment().putAll(environment);
    return shell.redirectOutput(Redirect.DISCARD).redirectError(Redirect.DISCARD).start().waitFor();
  }

  static void needUnicode() {
    need("UTF-8".equals(System.getProperty("sun.jnu.encoding")), "The locale is not UTF-8");
  }

  static String resource(String name) throws IOException {
    try (InputStream in = TestHome.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  /** A file of version 1 with these members, in which ' stands for ". */
  public static String json(String members) {
    return ("{'version': 1, " + members + "}").replace('\'', '"');
  }

  public static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  MachineFolder machine() {
    return new MachineFolder(environment);
  }

  PolicyFile policyFile() {
    return PolicyFile.at(project.resolve("policy.json")).withHostEnvironment(environment);
  }

  Policy read(byte[] content) throws IOException {
    Files.write(project.resolve("policy.json"), content);
    return policyFile().read();
  }

  Policy read(String text) throws IOException {
    return read(text.getBytes(StandardCharsets.UTF_8));
  }

  public Layers.Builder layers() {
    return Layers.builder().hostEnvironment(environment).notices(notices::add);
  }

  public Command sh(String script) {
    return Command.of("sh", "-c", script).withDirectory(project);
  }

  @Override
  public void close() throws IOException {
    new ProcessBuilder("rm", "-rf", root.toString()).start().onExit().join();
  }
}

package dev.fence4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A workspace, a fake home with a secret in it, and tools on a real backend. */
final class Project implements AutoCloseable {
  static final String SECRET = "dummy-secret-7f3a";

  final Path root = Files.createTempDirectory(Path.of("/var/tmp"), "tools").toRealPath();
  final Path work = Files.createDirectory(root.resolve("work"));
  final Path home = Files.createDirectory(root.resolve("home"));
  final Sandbox sandbox;
  private final List<AgentTools> opened = new ArrayList<>();

  Project(String backend) throws IOException {
    Files.writeString(home.resolve("notes"), SECRET);
    Map<String, String> host =
        Map.of(
            "HOME",
            home.toString(),
            "PATH",
            System.getenv("PATH"),
            "JAVA_HOME",
            System.getProperty("java.home"));
    sandbox = Sandbox.builder().backend(backend).hostEnvironment(host).build();
    Check check = sandbox.check().get(0);
    need(check.usable(), check.toString());
  }

  /** A named skip, or a failure where everything must be present. */
  static void need(boolean present, String what) {
    if (Boolean.getBoolean("fence.required")) {
      assertThat(present).as("Required: %s", what).isTrue();
    }
    assumeTrue(present, what);
  }

  static void needProgram(String name) {
    need(Programs.onPath(name, System.getenv("PATH")).isPresent(), name);
  }

  Policy.Builder policy() {
    return Policy.builder().workspace(work);
  }

  /** With no toolchain, since reading their settings takes a second. */
  AgentTools.Builder builder() {
    return AgentTools.builder(policy().build()).toolchains(List.of());
  }

  AgentTools open(AgentTools.Builder builder) throws FenceException {
    AgentTools tools = builder.sandbox(sandbox).build();
    opened.add(tools);
    return tools;
  }

  static String json(Object... keysAndValues) {
    Map<Object, Object> arguments = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      arguments.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return new ObjectMapper().valueToTree(arguments).toString();
  }

  static String call(AgentTools tools, String tool, Object... keysAndValues) {
    return tools.call(tool, json(keysAndValues)).text();
  }

  static String shell(AgentTools tools, String command) {
    return call(tools, "shell", "command", command);
  }

  @Override
  public void close() throws IOException {
    opened.forEach(AgentTools::close);
    sandbox.close();
    Trees.delete(root);
  }
}

package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The engine that {@code src/test/sh/engine} started. The tests never use any other. */
final class TestEngine {
  static final String BUSYBOX = "fence-test:busybox";
  static final String TOOLS = "fence-test:tools";
  static final String PATH = System.getenv("PATH");

  /** The contract's second JVMs get properties, and not this one's variables. */
  private static final String PROPERTY = "fence.dockerHost";

  static final String HOST =
      System.getProperty(PROPERTY, System.getenv().getOrDefault("FENCE_DOCKER_HOST", ""));

  private TestEngine() {}

  /** A named skip, or a failure where everything must be present. */
  static void need() {
    String lack = "No test engine: export FENCE_DOCKER_HOST=$(src/test/sh/engine start DIR)";
    if (Boolean.getBoolean("fence.required") && System.getProperty("os.name").equals("Linux")) {
      assertThat(HOST).as(lack).isNotEmpty();
    }
    assumeTrue(!HOST.isEmpty(), lack);
    System.setProperty(PROPERTY, HOST);
  }

  static Path socket() {
    return Path.of(HOST.substring("unix://".length()));
  }

  static Engine get() {
    need();
    return Engine.of(Map.of("DOCKER_HOST", HOST, "PATH", PATH, "HOME", "/nonexistent"));
  }

  static Docker.Builder docker(String image) {
    return Docker.builder().engine(get()).image(image);
  }

  static String ask(String... arguments) throws FenceException {
    return get().config.client().ask(arguments);
  }

  static List<String> containers() throws FenceException {
    return ask("ps", "--all", "--format", "{{.Names}}").lines().toList();
  }
}

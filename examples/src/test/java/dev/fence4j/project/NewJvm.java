package dev.fence4j.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs a host of Fence in a JVM of its own, on the tests' class path. */
final class NewJvm {
  static final String CLASS_PATH = System.getProperty("java.class.path");

  private NewJvm() {}

  /** The tests' class path, less the entries that match. */
  static String classPathWithout(String regex) {
    return Stream.of(CLASS_PATH.split(File.pathSeparator, -1))
        .filter(entry -> !entry.matches(regex))
        .collect(joining(File.pathSeparator));
  }

  /** Gives what it printed, once it has exited with 0. */
  static String run(List<String> arguments) throws Exception {
    if (!Boolean.getBoolean("fence.required")) {
      try (Sandbox sandbox = Sandbox.open()) {
        boolean usable =
            sandbox.plan(Policy.builder().build(), Command.of("true")).check().usable();
        assumeTrue(usable, "No default backend works here");
      }
    }
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-cp", CLASS_PATH);
    builder.command().addAll(arguments);
    Process jvm = builder.redirectErrorStream(true).start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    assertThat(jvm.waitFor()).as(output).isZero();
    return output;
  }
}

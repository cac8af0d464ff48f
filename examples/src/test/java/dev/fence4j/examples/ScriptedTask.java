package dev.fence4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.host.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What a scripted model does through each adapter: it clones, edits, builds, serves, fetches, meets
 * a refusal and commits. The Spring Boot application reads the same file.
 */
public final class ScriptedTask {
  /** One call, and a pattern for its result. */
  public record Step(String tool, String arguments, String expected) {}

  /** Past each framework's own limit. */
  private static final int MORE_CALLS = 160;

  private ScriptedTask() {}

  public static List<Step> steps() throws IOException {
    for (String program : List.of("git", "curl")) {
      Stage.need(Programs.onPath(program, System.getenv("PATH")).isPresent(), program);
    }
    List<Step> steps = new ArrayList<>();
    for (String line : Files.readAllLines(Path.of("consumer/agent/steps.tsv"))) {
      String[] fields = line.split("\t", -1);
      steps.add(new Step(fields[0], fields[1], fields[2]));
    }
    steps.addAll(
        Collections.nCopies(
            MORE_CALLS, new Step("shell", "{\"command\": \"true\"}", "^exit code 0$")));
    return steps;
  }

  /** Judges what the model was told, and what is on the disk. */
  public static void check(List<String> results, Path work) throws IOException {
    List<Step> steps = steps();
    assertThat(results).hasSameSizeAs(steps);
    for (int i = 0; i < steps.size(); i++) {
      assertThat(results.get(i))
          .as(steps.get(i).arguments())
          .containsPattern(steps.get(i).expected());
    }
    assertThat(work.resolve("Hello.java")).content().contains("after");
    assertThat(work.resolve(".git/logs/HEAD")).content().contains("commit: Second");
    assertThat(work.resolveSibling("outside")).doesNotExist();
  }
}

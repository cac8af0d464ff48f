package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.runner.Shell.Result;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The runner and the Docker example, on the tests' own engine and no other. */
@Timeout(300)
@EnabledOnOs(OS.LINUX)
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class DockerIT {
  private static final String HOST = System.getenv().getOrDefault("FENCE_DOCKER_HOST", "");

  @AutoClose private Shell shell;

  @BeforeEach
  void open() throws IOException {
    Shell.need(!HOST.isEmpty(), "No test engine: FENCE_DOCKER_HOST is not set");
    shell = new Shell();
  }

  private Result run(String script) throws Exception {
    return shell.run("export DOCKER_HOST='" + HOST + "'; " + script);
  }

  @Test
  void anImageChoosesDocker() throws Exception {
    Result result =
        run(
            "\"$FENCE\" run --image fence-test:busybox --write . -- sh -c 'echo $FROM_IMAGE > made;"
                + " exit 7'");
    assertThat(result.status()).as("%s", result).isEqualTo(7);
    assertThat(shell.work.resolve("made")).hasContent("yes");

    Result mixed = run("\"$FENCE\" run --backend bubblewrap --image fence-test:busybox -- true");
    assertThat(mixed.status()).isEqualTo(2);
    assertThat(mixed.err()).contains("--image");
  }

  @Test
  void theExamplePreviewsAndThenRuns() throws Exception {
    String example =
        "\"$JAVA_HOME/bin/java\" -cp \"${FENCE%/*}/target/fence-examples.jar\""
            + " dev.fence4j.examples.PreviewThenRun ";
    assertThat(run(example + "fence-test:busybox echo inside").out())
        .contains("allow write " + shell.work + " (workspace)")
        .endsWith("Running:\ninside\n");

    Result unbuilt = run(example + "fence-test:absent true");
    assertThat(unbuilt.out()).contains("(workspace)");
    assertThat(unbuilt.err()).contains("Build the image");
  }
}

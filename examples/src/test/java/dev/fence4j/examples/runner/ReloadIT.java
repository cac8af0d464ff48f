package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Policy;
import dev.fence4j.agent.Run;
import dev.fence4j.config.Layers;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The layers and a run together, as the runner joins them. Neither module knows the other. */
@Timeout(120)
class ReloadIT {
  @Test
  void aReloadStopsARunsLaunch() throws Exception {
    List<Run> runs = new ArrayList<>();
    try (Shell shell = new Shell();
        Layers layers =
            Layers.builder()
                .hostEnvironment(
                    Map.of("HOME", shell.root + "/home", "PATH", System.getenv("PATH")))
                .build()) {
      FencedProcess process =
          layers.launch(
              Policy.builder().build(),
              Command.of("sleep", "600").withDirectory(shell.work),
              (sandbox, policy, command) -> {
                runs.add(Run.open(sandbox));
                return runs.get(0).start(policy, command);
              });
      assertThat(layers.reload()).isEmpty();
      assertThat(process.isAlive()).isTrue();

      Files.writeString(
          shell.work.resolve(".fence.json"), "{\"version\": 1, \"denyHosts\": [\"a.test\"]}");
      assertThat(layers.reload()).containsExactly(process.plan());
      assertThat(process.isAlive()).isFalse();
      runs.get(0).close();
    }
  }
}

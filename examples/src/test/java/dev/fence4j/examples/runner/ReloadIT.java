package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.Run;
import dev.fence4j.config.Layers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The layers and a run together, as the runner joins them. Neither module knows the other. */
@Timeout(120)
class ReloadIT {
  private static final Policy NOTHING = Policy.builder().build();

  @AutoClose private final Shell shell = new Shell();

  @AutoClose
  private final Layers layers =
      Layers.builder()
          .hostEnvironment(Map.of("HOME", shell.root + "/home", "PATH", System.getenv("PATH")))
          .build();

  private @Nullable Run run;

  ReloadIT() throws IOException {}

  /** Launches through one run, which is kept from call to call. */
  private FencedProcess start(Sandbox sandbox, Policy policy, Command command)
      throws FenceException {
    if (run == null) {
      run = Run.open(sandbox);
    }
    return run.start(policy, command);
  }

  private Command sleepIn(Path folder) throws IOException {
    return Command.of("sleep", "600").withDirectory(Files.createDirectories(folder));
  }

  private static void addDeny(Path folder) throws IOException {
    Files.writeString(
        folder.resolve(".fence.json"), "{\"version\": 1, \"denyHosts\": [\"a.test\"]}");
  }

  @Test
  void aReloadStopsARunsLaunchThatWasStartedOnAnotherThread() throws Exception {
    FencedProcess process =
        layers.launch(
            NOTHING,
            sleepIn(shell.work),
            (sandbox, policy, command) -> {
              FutureTask<FencedProcess> task =
                  new FutureTask<>(() -> start(sandbox, policy, command));
              new Thread(task).start();
              return task.get();
            });
    assertThat(layers.reload()).isEmpty();
    assertThat(process.isAlive()).isTrue();

    addDeny(shell.work);

    assertThat(layers.reload()).containsExactly(process.plan());
    assertThat(process.isAlive()).isFalse();
  }

  @Test
  void aReloadStopsOnlyTheOutdatedLaunchOfARunThatIsKept() throws Exception {
    Path other = shell.root.resolve("other");
    FencedProcess first = layers.launch(NOTHING, sleepIn(other), this::start);
    FencedProcess second = layers.launch(NOTHING, sleepIn(shell.work), this::start);

    addDeny(shell.work);
    assertThat(layers.reload()).containsExactly(second.plan());
    assertThat(second.isAlive()).isFalse();
    assertThat(first.isAlive()).isTrue();

    addDeny(other);
    assertThat(layers.reload()).containsExactly(first.plan());
    assertThat(first.isAlive()).isFalse();
  }

  @Test
  void aPolicyTakenFromAnEarlierPlanIsJudgedByItsOwnLaunch() throws Exception {
    Policy earlier =
        layers.run(NOTHING, Command.of("true").withDirectory(shell.work)).plan().policy();
    FencedProcess process = layers.start(earlier, sleepIn(shell.root.resolve("other")));

    addDeny(shell.work);

    assertThat(layers.reload()).isEmpty();
    assertThat(process.isAlive()).isTrue();
  }
}

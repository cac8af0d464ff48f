package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.internal.container.RunSpec;
import dev.fence4j.docker.internal.engine.Ownership;
import dev.fence4j.docker.internal.engine.Remedies;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ContainersTest extends Rig {
  @Test
  void everyEndingRemovesTheContainerFromTheEngine() throws Exception {
    Sandbox sandbox = open(busybox());
    for (String ending : List.of("exit", "destroy", "kill", "docker stop")) {
      FencedProcess process = start(sandbox, writing(), "exec cat");
      assertThat(TestEngine.containers()).contains(containerOf(process));
      switch (ending) {
        case "exit" -> process.getOutputStream().close();
        case "destroy" -> process.destroy();
        case "kill" -> process.destroyForcibly();
        default -> TestEngine.ask("stop", containerOf(process));
      }
      assertThat(process.waitFor())
          .as(ending)
          .isEqualTo(Map.of("exit", 0, "kill", 137).getOrDefault(ending, 143));
      assertThat(process.outcome().failures()).isEmpty();
      assertThat(TestEngine.containers()).as(ending).doesNotContain(containerOf(process));
    }
  }

  @Test
  void killingTheJvmRemovesTheContainer() throws Exception {
    Process host = HostMain.start(TestEngine.get().config.client().program(), work);
    String container = host.inputReader().readLine();
    assertThat(TestEngine.containers()).contains(container);
    host.destroyForcibly();
    await(() -> !TestEngine.containers().contains(container));
  }

  @Test
  void onlyDeadOwnersContainersAreReaped() throws Exception {
    TestEngine.need();
    Process living = new ProcessBuilder("cat").start();
    Process dying = new ProcessBuilder("cat").start();
    String dead = Ownership.of(dying.pid());
    List<String> owners =
        List.of(
            Ownership.of(living.pid()),
            dead.replaceFirst("/\\w+/", "/another-machine/"),
            dead.replaceFirst("1/", "2/"),
            dead,
            // The same id, used again by a later process.
            Ownership.of(living.pid()) + "0");
    List<String> names = new ArrayList<>();
    try {
      for (String owner : owners) {
        names.add(root.getFileName() + "-" + names.size());
        TestEngine.ask(
            "create",
            "--network=none",
            "--name=" + names.get(names.size() - 1),
            "--label=" + Ownership.LABEL + "=" + owner,
            TestEngine.BUSYBOX);
      }
      dying.destroyForcibly().waitFor();
      assertThat(open(busybox()).check().get(0).usable()).isTrue();
      assertThat(TestEngine.containers())
          .containsAll(names.subList(0, 3))
          .doesNotContainAnyElementsOf(names.subList(3, 5));
      living.destroyForcibly().waitFor();
      TestEngine.get().reap();
      assertThat(TestEngine.containers()).contains(names.get(1)).doesNotContain(names.get(0));
    } finally {
      living.destroyForcibly();
      dying.destroyForcibly();
      for (String name : names) {
        TestEngine.get().config.client().remove(name);
      }
    }
  }

  @Test
  void statisticsComeInOneQueryAndSurviveAVanishedContainer() throws Exception {
    Sandbox sandbox = open(busybox().memory(64 << 20).cpus(0.2));
    String gone = sandbox.run(writing().build(), sh("true")).plan().launchId();
    String busy =
        start(sandbox, writing(), "dd if=/dev/zero of=/dev/null bs=16M").plan().launchId();
    String idle = start(sandbox, writing(), "exec cat").plan().launchId();
    // The engine passes on a container's output before it lists that container as running.
    await(() -> TestEngine.ask("ps").contains(RunSpec.nameOf(idle)));
    Map<String, Usage> usage =
        through("echo $1 >> " + root + "/calls").usage(List.of(gone, busy, idle));
    assertThat(root.resolve("calls")).hasContent("stats");
    assertThat(usage).containsOnlyKeys(busy, idle);
    assertThat(usage.get(busy).cpuPercent()).isGreaterThan(usage.get(idle).cpuPercent());
    assertThat(usage.get(busy).memoryBytes()).isGreaterThan(usage.get(idle).memoryBytes());
    assertThat(usage.get(idle).memoryLimitBytes()).isEqualTo(64 << 20);
    assertThat(usage.get(idle).tasks()).isEqualTo(3);
  }

  @Test
  void aContainerThatGoesDuringTheSampleIsLeftOut() {
    Map<String, Usage> usage =
        Usage.parse("a|150.25%|448KiB / 1.5GB|2\nb|--|-- / --|--\nc|0.00%|0B / 0B|0\n");
    assertThat(usage).containsOnlyKeys("a");
    assertThat(usage.get("a").cpuPercent()).isEqualTo(150.25);
    assertThat(usage.get("a").memoryBytes()).isEqualTo(448 * 1024);
    assertThat(usage.get("a").memoryLimitBytes()).isEqualTo(1_500_000_000);
  }

  @Test
  void theEnginesFailureIsNotTheChildsExit125() throws Exception {
    String image = "fence-test:" + root.getFileName();
    TestEngine.ask("tag", TestEngine.BUSYBOX, image);
    Sandbox sandbox = open(TestEngine.docker(image));
    assertThat(sandbox.run(writing().build(), sh("exit 125")).exitCode()).isEqualTo(125);
    TestEngine.ask("rmi", image);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(writing().build(), sh("exit 125")))
        .withMessageContainingAll(image, "Build the image");
  }

  @Test
  void anEngineThatIsNotRunningIsNamed() throws Exception {
    TestEngine.need();
    Engine absent =
        Engine.of(Map.of("DOCKER_HOST", "unix://" + root + "/absent", "HOME", home.toString()));
    FenceException failure = open(busybox().engine(absent)).check().get(0).failure().orElseThrow();
    assertThat(failure.code()).isEqualTo(FenceException.BACKEND_MISSING);
    assertThat(failure).hasMessageContainingAll("/absent", "Start the engine");
  }

  @Test
  void aClientThatDiesEndsTheLaunch() throws Exception {
    FencedProcess process = start(open(busybox()), writing(), "sleep 600");
    process
        .toHandle()
        .descendants()
        .filter(child -> child.info().command().orElse("").endsWith("/docker"))
        .forEach(ProcessHandle::destroyForcibly);
    assertThat(process.waitFor()).isEqualTo(137);
    assertThat(process.errorReader().readLine()).contains("the engine or its client went away");
    assertThat(TestEngine.containers()).doesNotContain(containerOf(process));
  }

  @Test
  void aClientThatIsTooOldForTheEngineHasItsRemedy() {
    String said = "client version 1.41 is too old. Minimum supported API version is 1.44";
    assertThat(Remedies.forFailure(said).remedy()).contains("as new as the engine");
  }
}

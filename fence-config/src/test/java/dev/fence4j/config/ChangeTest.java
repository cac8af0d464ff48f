package dev.fence4j.config;

import static dev.fence4j.config.TestHome.json;
import static dev.fence4j.config.TestHome.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.config.Layers.Outdated;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a change of policy does to live launches, on the default backend. */
@Timeout(120)
class ChangeTest {
  private static final Policy NEW = Policy.builder().build();
  private static final int TERMINATED = 143;

  private final AtomicReference<Sandbox> layersSandbox = new AtomicReference<>();
  private final CountDownLatch read = new CountDownLatch(1);
  @AutoClose private final TestHome user = new TestHome();

  @AutoClose
  private final Layers layers = user.layers().notices(notice -> read.countDown()).build();

  private final Policy old = Policy.builder().allowWrite(user.project).build();

  ChangeTest() throws IOException {}

  private FencedProcess sleeper(Policy policy) throws IOException {
    EnforcementTest.needAny(layers);
    FencedProcess process = layers.start(policy, user.sh("echo; exec sleep 600"));
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  @Test
  void byDefaultItStopsThoseThatHoldTheOldPolicyAndNoOther() throws Exception {
    FencedProcess held = sleeper(old);
    FencedProcess other = sleeper(old.toBuilder().denyHost("a.test").build());
    Launch wrapped = layers.wrap(old, user.sh("echo; exec sleep 600"));
    ProcessBuilder spawner = new ProcessBuilder(wrapped.argv());
    spawner.environment().putAll(wrapped.environment());
    Process foreign = spawner.start();
    assertThat(foreign.getInputStream().read()).isEqualTo('\n');

    assertThat(layers.change(old, old)).isEmpty();
    assertThat(layers.change(old, NEW)).containsExactlyInAnyOrder(held.plan(), wrapped.plan());
    assertThat(held.waitFor()).isEqualTo(TERMINATED);
    assertThat(RunRecord.of(wrapped.finish(foreign.waitFor())).exitCode()).isEqualTo(TERMINATED);
    assertThat(other.isAlive()).isTrue();
    assertThat(layers.reload()).isEmpty();
  }

  @Test
  void aStoppedLaunchHasEndedWhenTheCallReturnsThoughItsOutputIsStillOnItsWay() throws Exception {
    EnforcementTest.needAny(layers);
    CountDownLatch writing = new CountDownLatch(1);
    OutputStream slow =
        new OutputStream() {
          @Override
          public void write(int b) {
            writing.countDown();
            // Behind the clean-up, which is when the launch stops being listed.
            while (!layersSandbox.get().liveLaunches().isEmpty()) {
              LockSupport.parkNanos(1_000_000);
            }
            LockSupport.parkNanos(300_000_000);
          }
        };
    FencedProcess held =
        layers.launch(
            old,
            user.sh("echo; exec sleep 600").withStdout(Output.to(slow)),
            (sandbox, policy, command) -> {
              layersSandbox.set(sandbox);
              return sandbox.start(policy, command);
            });
    writing.await();
    assertThat(layers.change(old, NEW)).containsExactly(held.plan());
    assertThat(held.isAlive()).isFalse();
    assertThat(held.exitValue()).isEqualTo(TERMINATED);
  }

  @Test
  void aWayThatAddsToThePolicyOrUsesAnotherThreadIsStoppedAndNoOtherLaunchIs() throws Exception {
    EnforcementTest.needAny(layers);
    Command sleep = user.sh("exec sleep 600");
    FencedProcess added =
        layers.launch(
            old,
            sleep,
            (sandbox, policy, command) -> {
              layersSandbox.set(sandbox);
              return sandbox.start(
                  policy.toBuilder().denyHost("a.test").build(), command.withEnv("A", "b"));
            });
    FencedProcess elsewhere =
        layers.<FencedProcess, Exception>launch(
            old,
            sleep,
            (sandbox, policy, command) -> {
              FutureTask<FencedProcess> start =
                  new FutureTask<>(() -> sandbox.start(policy, command));
              new Thread(start).start();
              return start.get();
            });
    FencedProcess rebuilt =
        layers.launch(old, sleep, (sandbox, policy, command) -> sandbox.start(NEW, command));
    FencedProcess unlayered = layersSandbox.get().start(old, sleep);

    write(user.machineFile, json("'denyHosts': ['b.test']"));
    assertThat(layers.reload())
        .containsExactlyInAnyOrder(added.plan(), elsewhere.plan(), rebuilt.plan());
    assertThat(List.of(added, elsewhere, rebuilt)).noneMatch(Process::isAlive);
    assertThat(unlayered.isAlive()).isTrue();
  }

  @Test
  void aNewFileInASubfolderOutdatesNoLaunch() throws Exception {
    FencedProcess held = sleeper(old);
    write(user.project.resolve("sub/.fence.json"), "{");
    assertThat(layers.reload()).isEmpty();
    assertThat(held.isAlive()).isTrue();
  }

  @Test
  void leavingThemRunningIsAChoiceThatCanBeTakenBack() throws Exception {
    FencedProcess held = sleeper(old);
    assertThat(layers.change(old, NEW, Outdated.LEAVE_RUNNING)).containsExactly(held.plan());
    assertThat(layers.reload(Outdated.LEAVE_RUNNING)).containsExactly(held.plan());
    assertThat(held.isAlive()).isTrue();
    assertThat(layers.reload()).containsExactly(held.plan());
    assertThat(held.waitFor()).isEqualTo(TERMINATED);
  }

  @Test
  void aReloadStopsThoseThatAFileWouldNowFenceOtherwise() throws Exception {
    write(user.machineFile, json("'off': true"));
    FencedProcess unfenced = sleeper(old);
    write(user.machineFile, json(""));
    FencedProcess fenced = sleeper(old);
    write(user.projectFile, json("'allowHosts': ['waiting.test']"));
    assertThat(layers.reload()).containsExactly(unfenced.plan());
    assertThat(unfenced.waitFor()).isEqualTo(TERMINATED);

    write(user.projectFile, "{ broken");
    assertThat(layers.reload()).containsExactly(fenced.plan());
    assertThat(fenced.waitFor()).isEqualTo(TERMINATED);
  }

  @Test
  void aRunThatHasReadTheLayersAndNotYetStartedIsStoppedToo() throws Exception {
    try (Layers other = user.layers().build()) {
      EnforcementTest.needAny(other);
    }
    // The notice comes before the trial, which these layers have still to make.
    write(user.projectFile, json("'allowHosts': ['waiting.test']"));
    FutureTask<Outcome> run = new FutureTask<>(() -> layers.run(old, user.sh("exec sleep 600")));
    new Thread(run).start();
    read.await();
    List<Plan> stopped = layers.change(old, NEW);
    assertThat(stopped).containsExactly(run.get().plan());
    assertThat(run.get().exitCode()).isNotZero();
  }

  @Test
  void theMachinesDenyBindsASessionAndAReloadStopsIt() throws Exception {
    EnforcementTest.needAny(layers);
    TestHome.write(user.machineFile, TestHome.json("\"denyHosts\": [\"*.never.test\"]"));
    Session session = layers.openSession(old, user.sh("true"));
    assertThat(session.allowHost("a.never.test")).isFalse();
    assertThat(session.allowHost("a.test")).isTrue();
    session.denyHost("b.test");
    Path file = user.root.resolve("record.json");
    RunRecord.of(session.run(Command.of("true"))).write(file);
    assertThat(Schemas.violations("record", Files.readString(file))).isEmpty();
    assertThat(RunRecord.read(file).hostChanges()).hasToString("[allow a.test, deny b.test]");
    assertThat(RunRecord.read(file).toString()).contains("Z allow a.test");

    FencedProcess sleeper = session.start(user.sh("exec sleep 600"));
    assertThat(layers.reload()).isEmpty();
    TestHome.write(user.machineFile, TestHome.json("\"denyHosts\": [\"a.test\"]"));
    assertThat(layers.reload()).containsExactly(session.plan());
    assertThat(sleeper.waitFor()).isEqualTo(TERMINATED);
    assertThat(session.isOpen()).isFalse();
  }
}

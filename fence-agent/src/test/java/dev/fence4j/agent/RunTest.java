package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.agent.internal.launch.LaunchBuilder;
import dev.fence4j.internal.util.Waits;
import dev.fence4j.testkit.FakeFence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A run's folder and launches, with helpers and attachments. */
@Timeout(120)
class RunTest {
  private static final Part SCRATCH =
      new Part() {
        @Override
        void addTo(LaunchBuilder launch) throws IOException {
          launch.env("OWN", launch.launchFolder("own", "test").toString());
          launch.env("SHARED", launch.runFolder("cache", "test", folder -> {}).toString());
        }
      };

  @AutoClose private final Repo repo = new Repo();

  RunTest() throws Exception {}

  @Test
  void closingStopsItsLaunchesOnlyAndRemovesTheFolderWithoutFollowingLinks() throws Exception {
    Run run = Run.open(repo.sandbox());
    FencedProcess other = repo.run().start(NOTHING, Command.of("cat"));
    String script = "cd $SHARED; ln -s $HOME link; mkdir -p a/b; chmod 0 a; echo; exec sleep 100";
    FencedProcess own = run.start(NOTHING, repo.script(repo.one, script), SCRATCH);
    assertThat(own.getInputStream().read()).isEqualTo('\n');
    run.close();
    assertThat(own.waitFor()).isEqualTo(143);
    assertThat(other.isAlive()).isTrue();
    assertThat(run.folder()).doesNotExist();
    assertThat(repo.home.resolve(".gitconfig")).exists();
    assertThatIllegalStateException().isThrownBy(() -> run.run(NOTHING, Command.of("true")));
  }

  @Test
  void launchesShareTheRunsFoldersAndNoOtherLaunchSeesThem() throws Exception {
    String write = "echo kept > $SHARED/file; touch $OWN/file; echo $OWN; echo $SHARED/file";
    String[] paths =
        repo.run().run(NOTHING, repo.script(repo.one, write), SCRATCH).stdout().split("\n", -1);
    assertThat(Path.of(paths[0])).doesNotExist();
    Command read = Command.of("cat", paths[1]);
    assertThat(repo.run().run(NOTHING, read, SCRATCH).stdout()).isEqualTo("kept\n");
    try (Run other = Run.open(repo.sandbox())) {
      assertThat(other.run(NOTHING, read, SCRATCH).stdout()).isEmpty();
    }
    assertThat(repo.sandbox().run(NOTHING, read).stdout()).as("With no run").isEmpty();
  }

  @Test
  void aPatternCoversTheUsersGrantsAndNotThoseOfParts() throws Exception {
    Policy policy = Policy.builder().allowWrite(repo.one).denyReadMatching("**/.env").build();
    String script = "echo cache >> $SHARED/.env; cat $SHARED/.env; echo own > .env; cat .env";
    Command twice = repo.script(repo.one, "set +e; " + script);
    assertThat(repo.run().run(policy, twice, SCRATCH).stdout()).isEqualTo("cache\n");
    assertThat(repo.run().run(policy, twice, SCRATCH).stdout()).isEqualTo("cache\ncache\n");
  }

  @Test
  void eachLaunchIsCleanedUpAtItsOwnEndEvenIfItsPolicyIsReused() throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox)) {
      try (Launch launch = run.wrap(NOTHING, Command.of("cat"), SCRATCH)) {
        sandbox.run(launch.plan().policy(), Command.of("true"));
        assertThat(run.folder()).isDirectoryContaining("glob:**/launch-*");
      }
      run.start(NOTHING, Command.of("true"), SCRATCH).waitFor();
      assertThat(run.folder()).isDirectoryNotContaining("glob:**/launch-*");
    }
  }

  /** A host that dies with its run open. */
  static final class Crash {
    public static void main(String[] args) throws IOException {
      System.out.println(Run.open(Sandbox.open()).folder());
      Runtime.getRuntime().halt(0);
    }
  }

  @Test
  void theNextSandboxReapsACrashedHostsFolder() throws Exception {
    Process host =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Crash.class.getName())
            .start();
    Path folder = Path.of(host.inputReader().readLine());
    assertThat(host.waitFor()).isZero();
    assertThat(folder).isAbsolute();
    Sandbox.open().close();
    // Another process's sandbox may be the one that reaps it.
    assertThat(Waits.poll(Duration.ofSeconds(20), () -> !Files.exists(folder))).isTrue();
  }

  @Test
  void partsKnowWhetherTheLaunchIsEnforced() throws Exception {
    assertThat(repo.sandbox().enforces(NOTHING)).isTrue();
    assertThat(repo.sandbox().enforces(Policy.builder().mode(Mode.MONITOR).build())).isFalse();
    try (Sandbox off = Sandbox.builder().unfenced("a test").build()) {
      assertThat(off.enforces(NOTHING)).isFalse();
    }
  }

  @Test
  void aHelperRunsWithReadsConfinedAndOneThatTheLaneCouldWriteIsRefused() throws Exception {
    repo.sh("printf '#!/bin/sh\\necho deny\\n' > approver; chmod 755 approver; cp approver one/");
    Policy confined = Policy.builder().confineReads().build();
    Command command = repo.script(repo.one, "$ROOT/approver");
    Lane lane = repo.lane();
    assertThat(repo.run().run(confined, command, lane).exitCode()).isNotZero();
    Outcome outcome =
        repo.run().run(confined, command, Helper.of(repo.root.resolve("approver")), lane);
    assertThat(outcome.stdout()).isEqualTo("deny\n");
    assertThat(outcome.refusals()).isEmpty();

    for (Path program : new Path[] {repo.one.resolve("approver"), Path.of("approver")}) {
      assertThatThrownBy(() -> repo.run().run(NOTHING, command, Helper.of(program), lane))
          .hasMessageContainingAll(FenceException.NOT_ADMITTED, program.toString());
    }
  }

  @Test
  void aFileDroppedDuringALaunchIsReadableAtTheSamePath() throws Exception {
    Attachments attachments = Attachments.open(repo.run());
    Path dropped = Files.writeString(repo.home.resolve("my 'shot'\n.png"), "pixels");
    FencedProcess process =
        repo.run()
            .start(
                Policy.builder().denyRead(repo.home).build(),
                repo.script(repo.one, "read f; cat $f; ! rm -f $f"),
                attachments);
    Path staged = attachments.stage(dropped);
    process.getOutputStream().write((staged + "\n").getBytes(UTF_8));
    process.getOutputStream().close();
    assertThat(process.inputReader().readLine()).isEqualTo("pixels");
    assertThat(process.waitFor()).isZero();
    assertThat(staged).hasFileName("my__shot__.png").hasContent("pixels");
    assertThat(attachments.stage("..", new byte[0])).hasFileName("attachment");

    Path link = Files.createSymbolicLink(repo.one.resolve("shot.png"), dropped);
    assertThatThrownBy(() -> attachments.stage(link)).hasMessageContaining("real path");
    try (Run other = Run.open(repo.sandbox())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> other.plan(NOTHING, Command.of("true"), attachments));
    }
  }

  @Test
  void aSessionsCommandsShareItsPartsUntilTheRunCloses() throws Exception {
    Run run = Run.open(repo.sandbox());
    Session session = run.openSession(NOTHING, SCRATCH);
    Path own =
        Path.of(session.run(Command.shell("echo kept > $OWN/file; echo $OWN")).stdout().strip());
    assertThat(session.run(Command.shell("cat $OWN/file")).stdout()).isEqualTo("kept\n");
    run.close();
    assertThat(session.isOpen()).isFalse();
    assertThat(own).doesNotExist();
  }
}

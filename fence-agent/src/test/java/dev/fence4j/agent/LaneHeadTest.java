package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A launch can write its worktree's HEAD, and gains nothing by it. */
@Timeout(300)
class LaneHeadTest {
  private static final String COMMIT = "git commit -q --allow-empty -m work";

  @AutoClose private Repo repo;

  /** Runs the script in a run of its own, and returns the names of the moved refs. */
  private List<String> inOwnRun(String script) throws Exception {
    try (Run run = Run.open(repo.sandbox())) {
      Lane lane = Lane.open(run, repo.one);
      Repo.succeeded(run.run(NOTHING, repo.script(repo.one, script), lane));
      return lane.movedRefs().stream().map(MovedRef::name).toList();
    }
  }

  /** Returns once the script has run. The launch ends when its input is closed. */
  private FencedProcess running(Lane lane, String script) throws Exception {
    FencedProcess process =
        repo.run().start(NOTHING, repo.script(lane.worktree(), script + "; echo; cat"), lane);
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  private static void end(FencedProcess process) throws Exception {
    process.getOutputStream().close();
    assertThat(process.waitFor()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"bubblewrap, files", "landlock, files", "bubblewrap, reftable", "landlock, reftable"})
  void aHeadOutsideTheNamespaceIsRefusedUntilItIsBack(String backend, String format)
      throws Exception {
    repo = new Repo(format);
    repo.runOn(backend);
    repo.sh("git -C main branch release/x");
    String script =
        """
        git switch -q release/x
        for note in "$G"/fence-lanes/*.branches; do
          test -f "$note"; if rm -f "$note" || echo x >> "$note"; then exit 1; fi
        done
        """;
    assertThat(inOwnRun(script)).containsExactly("worktrees/one/HEAD");
    assertThatThrownBy(repo::lane)
        .hasMessageContainingAll(Lane.NOT_A_LANE, "release/x", "git switch lanes/one");

    repo.sh("git -C one switch -q lanes/one");
    Lane lane = repo.lane();
    lane.acceptMovedRefs();
    repo.inside(lane, COMMIT);
    lane.handIn("main", lane.head());
    repo.run().close();
    assertThat(repo.git.resolve("fence-lanes")).doesNotExist();
  }

  @Test
  void deletingTheNoteLetsThePersonChooseAnotherNamespace() throws Exception {
    repo = new Repo();
    inOwnRun("git switch -qc lanes/b");
    repo.sh("git -C one switch -qc release/x");
    assertThatThrownBy(repo::lane)
        .isInstanceOfSatisfying(
            FenceException.class, e -> assertThat(e.remedy()).containsPattern("delete .*branches"));
    repo.sh("rm main/.git/fence-lanes/*.branches");
    assertThat(inOwnRun(COMMIT)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo 'ref: refs/heads/lanes/../main' > $H",
        "rm $H; mkfifo $H",
        "cp $H head; ln -sf $PWD/head $H",
        "rm $H"
      })
  void aDamagedHeadIsRefused(String damage) throws Exception {
    repo = new Repo();
    Lane lane = repo.lane();
    repo.damage(lane, "H=$G/worktrees/one/HEAD; " + damage);
    assertThat(lane.branch()).isEqualTo("refs/heads/lanes/one");
    assertThatThrownBy(() -> repo.inside(lane, "true"))
        .hasMessageContainingAll(Lane.NOT_A_LANE, "ref: refs/heads/lanes/one");
    repo.sh("cd main/.git/worktrees/one; rm -f HEAD; echo ref: refs/heads/lanes/one > HEAD");
    repo.inside(lane, COMMIT);
  }

  /** A host whose launch leaves the namespace, and which is killed before that launch ends. */
  static final class KilledHost {
    public static void main(String[] args) throws Exception {
      Run run = Run.open(Sandbox.open());
      Path worktree = Path.of(args[0]);
      Command command =
          Command.of("sh", "-c", "git switch -q release/x && echo left; exec sleep 60");
      run.run(NOTHING, command.withDirectory(worktree).inheritIO(), Lane.open(run, worktree));
    }
  }

  @Test
  void theNamespaceOutlastsAKilledHost() throws Exception {
    repo = new Repo();
    repo.sh("git -C main branch release/x");
    ProcessBuilder builder =
        new ProcessBuilder(
            System.getProperty("java.home") + "/bin/java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            KilledHost.class.getName(),
            repo.one.toString());
    builder.environment().putAll(repo.environment);
    Process host = builder.start();
    try {
      assertThat(host.inputReader().readLine()).isEqualTo("left");
    } finally {
      host.destroyForcibly().waitFor();
    }
    assertThatThrownBy(repo::lane).hasMessageContaining("outside the namespace");
    repo.sh("git -C one switch -q lanes/one");
    assertThat(inOwnRun(COMMIT)).isEmpty();
  }

  @Test
  void switchingDoesNotMakeAnExistingBranchTheLanesOwn() throws Exception {
    repo = new Repo();
    repo.sh("git -C main branch lanes/idle");
    assertThat(inOwnRun("git switch -q lanes/idle; git switch -q lanes/one")).isEmpty();
    assertThat(inOwnRun("git switch -q lanes/idle")).containsExactly("worktrees/one/HEAD");
    assertThat(inOwnRun(COMMIT)).contains("refs/heads/lanes/idle");
    Lane lane = repo.lane();
    assertThatThrownBy(() -> lane.checkHandIn(lane.head())).hasMessageContaining("is held");
    lane.acceptMovedRefs();
    assertThat(inOwnRun(COMMIT)).isEmpty();
    lane.handIn("main", lane.head());
    repo.sh("git -C main verify-commit lanes/idle");
  }

  @Test
  void aBlockFollowsTheLaneToItsNextBranch() throws Exception {
    repo = new Repo();
    assertThat(inOwnRun("git branch lanes/planted")).containsExactly("refs/heads/lanes/planted");
    assertThat(inOwnRun("git switch -qc lanes/fresh; " + COMMIT)).isEmpty();
    Lane lane = repo.lane();
    assertThatThrownBy(() -> lane.handIn("main", lane.head())).hasMessageContaining("planted");
    lane.acceptMovedRefs();
    lane.handIn("main", lane.head());
  }

  @Test
  void aDetachedHeadIsNotHandedIn() throws Exception {
    repo = new Repo();
    assertThat(inOwnRun("git switch -q --detach; " + COMMIT)).isEmpty();
    Lane lane = repo.lane();
    assertThatThrownBy(() -> lane.handIn("main", lane.head()))
        .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "git switch lanes/one");
    repo.inside(lane, "git switch -qc lanes/kept");
    lane.handIn("main", lane.head());
    repo.sh("git -C main verify-commit lanes/kept");
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "reftable"})
  void aSiblingsNewBranchesRaiseNoAlarm(String format) throws Exception {
    repo = new Repo(format);
    Lane lane = repo.lane();
    FencedProcess first = running(lane, COMMIT);
    FencedProcess second = running(lane, "true");
    Lane two = Lane.create(repo.run(), repo.git, repo.root.resolve("two"), "lanes/two");
    FencedProcess sibling =
        running(two, "git switch -qc lanes/a; " + COMMIT + "; git switch -qc lanes/b; " + COMMIT);
    end(first);
    end(sibling);
    two.handIn("main", two.head());
    end(second);
    assertThat(lane.movedRefs()).isEmpty();
    assertThat(two.movedRefs()).isEmpty();
  }

  @Test
  void aBranchInASubfolderIsNotMovedWhileASiblingCanReplaceThatFolder() throws Exception {
    repo = new Repo();
    Lane lane = repo.lane();
    repo.inside(lane, "git switch -qc lanes/fix/it; " + COMMIT);
    Lane two = Lane.create(repo.run(), repo.git, repo.root.resolve("two"), "lanes/two");
    FencedProcess sibling = running(two, "true");
    assertThatThrownBy(() -> lane.handIn("main", lane.head()))
        .hasMessageContainingAll(Lane.SIGNING_FAILED, "refs/heads/lanes/fix");
    end(sibling);
    lane.handIn("main", lane.head());
  }
}

package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.testkit.FakeFence;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a lane grants, and which folders can be one. */
@Timeout(300)
class LaneTest {
  private static final String COMMIT = "echo x >> file && git commit -qam work";

  @AutoClose private final Repo repo = new Repo();

  LaneTest() throws Exception {}

  private List<String> writeGrants(Plan plan) {
    return plan.rules().stream()
        .filter(rule -> rule.kind() == PathRule.Kind.ALLOW_WRITE)
        .filter(rule -> !rule.reason().equals("temporary folder"))
        .map(rule -> repo.root.relativize(rule.path()).toString())
        .toList();
  }

  @Test
  void itGrantsWhatACommitWritesAndNothingElse() throws Exception {
    Lane lane = Lane.open(repo.run(), repo.one, repo.root.resolve("receipts"));
    assertThat(writeGrants(repo.run().plan(NOTHING, Command.of("true"), lane)))
        .containsExactlyInAnyOrder(
            "one",
            "receipts",
            "main/.git/objects",
            "main/.git/lfs",
            "main/.git/worktrees/one",
            "main/.git/refs/heads/lanes",
            "main/.git/logs/refs/heads/lanes");
  }

  @Test
  void theRecordShapeGrantsOneFolder() throws Exception {
    repo.sh("mkdir main/record");
    Path main = repo.root.resolve("main");
    Part record = Lane.record(main.resolve("record"), repo.root.resolve("receipts"));
    Outcome outcome =
        repo.run().run(NOTHING, repo.script(main, "echo x > record/text; echo x > file"), record);
    assertThat(writeGrants(outcome.plan())).containsExactlyInAnyOrder("main/record", "receipts");
    assertThat(repo.sh("git -C main status --short -uall")).isEqualTo("?? record/text");
  }

  @Test
  void aBareRepositoryWithRelativePointersAndOddNames() throws Exception {
    repo.sh(
        """
        git clone -q --bare main 'b é.git' && git -C 'b é.git' worktree add -q -b a/b/c ../w
        git -C 'b é.git' pack-refs --all
        printf 'gitdir: ../b é.git/worktrees/w\\r\\n' > w/.git
        echo ../../../w/.git > 'b é.git/worktrees/w/gitdir'
        """);
    Lane lane = Lane.open(repo.run(), repo.root.resolve("w"));
    repo.inside(lane, COMMIT);
    String signed = lane.handIn("main", lane.head());
    assertThat(repo.sh("cd w; git verify-commit HEAD 2>/dev/null; git rev-parse a/b/c"))
        .isEqualTo(signed);
  }

  @Test
  void theSealReplacesInheritedSettings() throws Exception {
    repo.environment.put("GIT_CONFIG_PARAMETERS", "'gc.auto=5'");
    Command command =
        repo.script(
                repo.one,
                "for k in gc.auto maintenance.auto commit.gpgsign user.name; do git config $k;"
                    + " done")
            .inheritEnv("GIT_CONFIG_PARAMETERS")
            .withEnv("GIT_CONFIG_GLOBAL", "/dev/null");
    assertThat(repo.run().run(NOTHING, command, repo.lane()).stdout())
        .isEqualTo("0\nfalse\nfalse\nPerson\n");
  }

  @Test
  void thePackedRefsLockFailsNothing() throws Exception {
    Lane lane = repo.lane();
    // Newer gits try that lock on every commit, and all do when they delete a pseudo-ref.
    repo.inside(lane, COMMIT + "; git update-ref -d ORIG_HEAD || true; git log -1");
    assertThat(repo.git.resolve("packed-refs.lock")).doesNotExist();
    lane.checkHandIn(lane.head());
  }

  @Test
  void aLinkInPlaceOfTheLfsStoreGrantsNothing() throws Exception {
    repo.sh("ln -s ../../receipts main/.git/lfs");
    repo.inside(repo.lane(), COMMIT + "; ! touch $G/lfs/file");
    assertThat(repo.root.resolve("receipts")).isEmptyDirectory();
  }

  @Test
  void aWorktreeInsideTheLaneStaysUnwritable() throws Exception {
    repo.sh("git -C main worktree add -q -b lanes/inner ../one/inner");
    repo.inside(repo.lane(), "echo x > own; ! echo x > inner/file");
    assertThat(repo.one.resolve("inner/file")).hasContent("start");
  }

  @Test
  void whatCannotBeALaneIsRefusedWithARemedy() throws Exception {
    repo.sh(
        """
        cd main && git worktree add -q -b flat ../flat && git worktree add -q --detach ../loose
        git worktree add -q -b lanes/dots ../dots
        echo 'ref: refs/heads/../../hooks/x' > .git/worktrees/dots/HEAD
        cd .. && mkdir copy && cp one/.git copy/ && ln -s one link
        """);
    refused("main", "git worktree add");
    refused("absent", "git worktree add");
    refused("copy", "git worktree repair");
    refused("flat", "git branch -m lanes/flat");
    refused("loose", "git switch -c");
    refused("dots", "git switch -c");
    refused("link", repo.one.toString());
  }

  private void refused(String folder, String remedy) {
    assertThatThrownBy(() -> Lane.open(repo.run(), repo.root.resolve(folder)))
        .isInstanceOfSatisfying(
            FenceException.class,
            e -> {
              assertThat(e.code()).isEqualTo(Lane.NOT_A_LANE);
              assertThat(e.remedy()).contains(remedy);
            });
  }

  @Test
  void aBackendThatCannotDenyInsideAGrantIsRefusedEvenIfThatIsTolerated() throws Exception {
    FakeFence lacking = FakeFence.builder().without(Guarantee.NESTED_DENY).build();
    Policy lenient = Policy.builder().tolerate(Guarantee.NESTED_DENY).build();
    try (Sandbox sandbox =
            Sandbox.builder().hostEnvironment(repo.environment).backend(lacking).build();
        Run run = Run.open(sandbox)) {
      Repo.succeeded(run.run(lenient, Command.of("true"), Lane.record(repo.one)));
      Lane lane = Lane.open(run, repo.one);
      assertThatThrownBy(() -> run.run(lenient, Command.of("true"), lane))
          .hasMessageContainingAll(FenceException.GUARANTEE_MISSING, "nested-deny");
    }
  }

  @Test
  void underMonitorNothingIsRefusedAndTheRefsAreStillCompared() throws Exception {
    Lane lane = repo.lane();
    Policy monitor = Policy.builder().mode(Mode.MONITOR).build();
    Repo.succeeded(repo.run().run(monitor, repo.script(repo.one, "git tag v1"), lane));
    assertThat(lane.movedRefs()).extracting(MovedRef::name).containsExactly("refs/tags/v1");
  }

  @Test
  void everydayGitWorksAndNoRefOutsideTheNamespaceCanBeMade() throws Exception {
    repo.inside(
        repo.lane(),
        COMMIT
            + """

            git commit -q --amend -m amended; git revert --no-edit HEAD; git reset -q --hard HEAD~
            for refused in 'switch -c other/x' 'tag v1' gc; do
              if git $refused; then exit 1; fi
            done
            """);
    assertThat(repo.sh("git -C one status -sb; git -C one log -1 --format=%s"))
        .isEqualTo("## lanes/one\namended");
  }

  @Test
  void aGrantOverTheRepositoryOrAChangedBranchRefusesTheLaunch() throws Exception {
    Lane lane = repo.lane();
    Policy wide = Policy.builder().allowWrite(repo.root.resolve("main")).build();
    assertThatThrownBy(() -> repo.run().run(wide, Command.of("true"), lane))
        .hasMessageContaining("cannot protect its repository");
    repo.sh("git -C one switch -qc release/x");
    assertThatThrownBy(() -> repo.inside(lane, "true")).hasMessageContaining("changed its branch");
    repo.inside(repo.lane(), COMMIT);
    assertThat(repo.sh("git -C main log -1 --format=%s release/x")).isEqualTo("work");
  }
}

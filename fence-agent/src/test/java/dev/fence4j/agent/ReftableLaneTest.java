package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Policy;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In a reftable a launch can write every ref, so every ref is compared. */
@Timeout(300)
class ReftableLaneTest {
  private static final String COMMIT = "git commit -q --allow-empty -m work";

  @AutoClose private final Repo repo = new Repo("reftable");

  ReftableLaneTest() throws Exception {}

  @Test
  void thePlanAndTheWarningsSaySo() throws Exception {
    assertThat(repo.run().plan(NOTHING, Command.of("true"), repo.lane()).toString())
        .contains(repo.git.resolve("reftable").toString(), "every ref");
    assertThat(repo.run().warnings()).singleElement().asString().contains("can write any ref");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void anyMovedRefBlocksTheHandIn(String backend) throws Exception {
    repo.sh("git -C main branch gone");
    repo.runOn(backend);
    Lane lane = repo.lane();
    repo.inside(lane, COMMIT + "; ! echo x >> $G/config");
    lane.checkHandIn(lane.head());
    repo.inside(
        lane,
        """
        git update-ref refs/heads/main HEAD; git tag v1; git update-ref -d refs/heads/gone
        git --git-dir=$G symbolic-ref HEAD refs/heads/lanes/one
        """);
    assertThat(lane.movedRefs())
        .extracting(MovedRef::name)
        .containsExactly("HEAD", "refs/heads/gone", "refs/heads/main", "refs/tags/v1");
    assertThatThrownBy(() -> lane.handIn("main", lane.head()))
        .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "refs/heads/main");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mkfifo x.ref; echo x.ref >> tables.list",
        "echo ../worktrees/one/reftable/x.ref >> tables.list",
        "for table in *.ref; do echo junk > $table; done"
      })
  void aDamagedTableBlocksTheHandIn(String damage) throws Exception {
    Lane lane = repo.lane();
    repo.inside(lane, COMMIT);
    String judged = lane.head();
    repo.damage(lane, "cd $G/reftable; " + damage);
    assertThat(lane.movedRefs()).isNotEmpty();
    assertThatThrownBy(() -> lane.checkHandIn(judged)).hasMessageContaining("is held");
  }

  @Test
  void refsAreComparedWhenTheRunCloses() throws Exception {
    Lane lane = repo.lane();
    FencedProcess left =
        repo.run().start(NOTHING, repo.script(repo.one, "git tag v1; echo; exec sleep 100"), lane);
    assertThat(left.getInputStream().read()).isEqualTo('\n');
    repo.run().close();
    assertThat(lane.movedRefs()).extracting(MovedRef::name).containsExactly("refs/tags/v1");
    assertThat(lane.head()).isEqualTo(repo.sh("git -C main rev-parse lanes/one"));
  }

  @Test
  void aLaunchThatCouldReplaceTheHostsGitIsRefused() throws Exception {
    repo.sh(
        "mkdir bin; printf '#!/bin/sh\\n"
            + "exec %s \"$@\"\\n"
            + "' $(command -v git) > bin/git; chmod 755 bin/git");
    Path bin = repo.root.resolve("bin");
    repo.environment.put("PATH", bin + ":" + repo.environment.get("PATH"));
    Lane lane = repo.lane();
    repo.inside(lane, COMMIT);
    Policy wide = Policy.builder().allowWrite(bin).build();
    assertThatThrownBy(() -> repo.run().run(wide, Command.of("true"), lane))
        .hasMessageContaining("not-admitted");
  }

  @Test
  void theHandInRunsNoHookFromTheSettings() throws Exception {
    Lane lane = repo.lane();
    repo.inside(lane, COMMIT);
    repo.sh(
        """
        git -C main config hook.x.event reference-transaction
        git -C main config hook.x.command "touch $PWD/ran; :"
        """);
    lane.handIn("main", lane.head());
    assertThat(repo.root.resolve("ran")).doesNotExist();
    repo.sh("git -C main verify-commit lanes/one; git -C main branch control");
    assertThat(repo.root.resolve("ran")).as("the person's plain git runs it").exists();
  }
}

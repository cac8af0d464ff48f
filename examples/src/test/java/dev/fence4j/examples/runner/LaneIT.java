package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.runner.Shell.Result;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** {@code --lane}, and the example that signs. */
@Timeout(300)
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class LaneIT {
  @AutoClose private Shell shell;

  @BeforeEach
  void makeLane() throws Exception {
    shell = new Shell();
    shell.need(
        "git init -q -b main . && git commit -q --allow-empty -m start && git branch lanes/idle"
            + " && git worktree add -q -b lanes/one ../one");
  }

  @Test
  void aMovedRefIsPrintedAndTheCommitLands() throws Exception {
    Result result =
        shell.run(
            "cd ../one && \"$FENCE\" run --lane . -- sh -c 'git commit -q --allow-empty -m work"
                + " && git branch -f lanes/idle && ! git update-ref refs/heads/main HEAD'");
    assertThat(result.status()).as("%s", result).isZero();
    assertThat(result.err())
        .contains("moved outside the lane: refs/heads/lanes/idle", "hand-in is blocked")
        .contains("read-only (the lane's repository)")
        .doesNotContain("moved outside the lane: refs/heads/lanes/one");
    assertThat(shell.run("git log --format=%s main..lanes/one").out()).isEqualTo("work\n");
  }

  @Test
  void aPlanShowsTheNamespaceAndAMainCheckoutIsRefused() throws Exception {
    assertThat(shell.run("\"$FENCE\" plan --lane ../one -- true").out())
        .contains("allow write " + shell.work.resolve(".git/refs/heads/lanes"));
    Result main = shell.run("\"$FENCE\" run --lane . -- true");
    assertThat(main.status()).isEqualTo(125);
    assertThat(main.err()).contains("git worktree add");
    assertThat(shell.work.resolve(".git/fence-lanes")).doesNotExist();
  }

  @Test
  void theExampleRunsALaneToASignedHandIn() throws Exception {
    shell.need(
        """
        mkdir ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key &&
        echo "test@example.org $(cat ~/.ssh/key.pub)" > ~/signers &&
        git config gpg.format ssh && git config user.signingkey ~/.ssh/key &&
        git config gpg.ssh.allowedSignersFile ~/signers && git config commit.gpgsign true
        """);
    String example =
        "\"$JAVA_HOME/bin/java\" -cp \"${FENCE%/*}/target/fence-examples.jar\""
            + " dev.fence4j.examples.SignedLane ../two main ";
    Result idle = shell.run(example + "true");
    assertThat(idle.out()).as("%s", idle).isEqualTo("No commits to sign\n");
    Result result =
        shell.run(
            example
                + "sh -c 'echo hi > file && git add file && git commit -qm work'"
                + " && git verify-commit lanes/two");
    assertThat(result.status()).as("%s", result).isZero();
    assertThat(result.out()).endsWith("Signed: " + shell.run("git rev-parse lanes/two").out());
  }

  @Test
  void aHeadThatLeftTheNamespaceIsPrintedAndRefusesTheNextRun() throws Exception {
    shell.need("git branch release/x");
    String run = "cd ../one && \"$FENCE\" run --lane . -- git switch -q ";
    Result within = shell.run(run + "-c lanes/next");
    assertThat(within.status()).as("%s", within).isZero();
    assertThat(within.err()).doesNotContain("hand-in is blocked");
    assertThat(shell.run(run + "release/x").err()).contains("worktrees/one/HEAD");
    Result refused = shell.run(run + "lanes/one");
    assertThat(refused.status()).isEqualTo(125);
    assertThat(refused.err()).contains("outside the namespace", "git switch lanes/one");
  }
}

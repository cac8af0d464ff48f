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
        .contains("a lane may not change")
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
    Result result =
        shell.run(
            """
            "$JAVA_HOME/bin/java" -cp "${FENCE%/*}/target/fence-examples.jar" \
              dev.fence4j.examples.SignedLane ../one main \
              sh -c 'echo hi > file && git add file && git commit -qm work' &&
            git verify-commit lanes/one
            """);
    assertThat(result.status()).as("%s", result).isZero();
    assertThat(result.out()).endsWith("Signed: " + shell.run("git rev-parse lanes/one").out());
  }
}

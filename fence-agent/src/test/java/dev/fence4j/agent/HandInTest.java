package dev.fence4j.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real signatures, with a throw-away SSH key. */
@Timeout(300)
class HandInTest {
  private static final String COMMIT = "echo x >> file && git commit -qam work";

  @AutoClose private final Repo repo = new Repo();

  HandInTest() throws Exception {}

  private Lane committed(String more) throws Exception {
    Lane lane = repo.lane();
    repo.inside(lane, COMMIT + "\n" + more);
    return lane;
  }

  private void failsAndLeavesTheBranch(Lane lane, String base, String... words) throws Exception {
    String head = lane.head();
    assertThatThrownBy(() -> lane.handIn(base, head))
        .hasMessageContaining(Lane.SIGNING_FAILED)
        .hasMessageContainingAll(words);
    assertThat(repo.sh("git -C main rev-parse lanes/one")).isEqualTo(head);
  }

  @Test
  void treesMessagesAuthorsAndOrderAreKept() throws Exception {
    String main =
        repo.sh("cd main; echo m > m; git add m; git commit -qm ahead; git rev-parse HEAD");
    Lane lane =
        committed(
            """
            git commit -q --allow-empty --allow-empty-message -m '' --date='@1 -0330' \
              --author='Zoë $(touch x) \\ "Q" <z@example.org>'
            git merge -q --no-edit main
            printf '  -S\\r\\n\\n\\n# kept \\nno newline' | git commit -q --allow-empty --cleanup=verbatim -F -
            printf 'caf\\351' | git -c i18n.commitEncoding=ISO-8859-1 commit -q --allow-empty -F -
            """);
    String log = "git -C one log --graph --date=raw --format='%T %an %ae %ad %e %B' HEAD";
    String before = repo.sh(log);
    String judged = lane.head();
    assertThat(repo.sh("git -C one log --format=%G? main..")).isEqualTo("N\nN\nN\nN\nN");

    String signed = lane.handIn("main", judged);

    assertThat(repo.sh(log)).isEqualTo(before).contains("Zoë", "café");
    assertThat(repo.sh("cd one; git verify-commit $(git rev-list main..)").lines())
        .hasSize(5)
        .allMatch(line -> line.startsWith("Good \"git\" signature for person@example.org"));
    assertThat(repo.sh("cd one; git status --short; git rev-parse HEAD lanes/one@{1} HEAD~2^2"))
        .isEqualTo(signed + "\n" + judged + "\n" + main);
    assertThat(repo.run().warnings()).isEmpty();
  }

  @Test
  void aHandInWithNoCommitsSaysSo() throws Exception {
    Lane lane = repo.lane();
    repo.inside(lane, "echo uncommitted > file");
    assertThat(lane.handIn("main", lane.head())).isEqualTo(repo.sh("git -C main rev-parse main"));
    assertThat(repo.run().warnings())
        .singleElement()
        .asString()
        .contains("no commits beyond \"main\"");
  }

  @Test
  void aSha256Repository() throws Exception {
    repo.sh(
        """
        git init -q -b main --object-format=sha256 big && cd big
        git commit -q --allow-empty -m start && git worktree add -q -b lanes/x ../x
        """);
    Lane lane = Lane.open(repo.run(), repo.root.resolve("x"));
    repo.inside(lane, "git commit -q --allow-empty -m work");
    assertThat(lane.handIn("main", lane.head())).hasSize(64);
    repo.sh("git -C x verify-commit HEAD");
  }

  @Test
  void onFailureTheBranchIsUntouched() throws Exception {
    Lane lane = committed("");
    String judged = lane.head();
    failsAndLeavesTheBranch(lane, "--all", "the base \"--all\"");
    repo.sh("mv home/.ssh home/away");
    failsAndLeavesTheBranch(lane, "main", "git says");
    repo.sh("mv home/away home/.ssh; touch main/.git/refs/heads/lanes/one.lock");
    failsAndLeavesTheBranch(lane, "main", "one.lock");
    repo.sh("rm main/.git/refs/heads/lanes/one.lock");
    repo.inside(lane, COMMIT);
    assertThatThrownBy(() -> lane.handIn("main", judged))
        .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "judged head");
    lane.handIn("main", lane.head());
  }

  @Test
  void nothingThatTheLaneWroteIsRun() throws Exception {
    repo.environment.put("PATH", repo.one + "/bin:bin:" + System.getenv("PATH"));
    Lane lane =
        committed(
            """
            mkdir bin
            for name in git ssh-keygen reference-transaction post-commit post-rewrite; do
              printf '#!/bin/sh\\ntouch %s/ran\\n' "$ROOT" > bin/$name; chmod +x bin/$name
            done
            """);
    // Set before the launch, these would have kept it from writing there.
    repo.sh(
        """
        PATH=${PATH#*:bin:}
        git config --global core.hooksPath "$PWD/one/bin"
        git config --global core.fsmonitor "$PWD/one/bin/git"
        """);
    lane.handIn("main", lane.head());
    assertThat(repo.root.resolve("ran")).doesNotExist();

    repo.environment.put("PATH", System.getenv("PATH"));
    repo.sh("git -C one -c core.hooksPath=/dev/null verify-commit HEAD; git -C one branch control");
    assertThat(repo.root.resolve("ran")).as("the person's plain git runs it").exists();
  }

  @Test
  void settingsThatLeadIntoTheLaneAreRefused() throws Exception {
    Lane lane = committed("printf '[gpg \"ssh\"]\\nprogram = false\\n' > settings");
    repo.sh("git config --global gpg.ssh.program \"$PWD/one/sign\"");
    failsAndLeavesTheBranch(lane, "main", "gpg.ssh.program", "the lane can write");
    repo.sh(
        "git config --global --unset gpg.ssh.program;"
            + " git config --global include.path \"$PWD/one/settings\"");
    failsAndLeavesTheBranch(lane, "main", "one/settings", "the lane can write");
  }

  @Test
  void replacementsAndGraftsDoNotChangeWhatIsSigned() throws Exception {
    Lane lane = committed(COMMIT);
    repo.sh(
        """
        cd one; mkdir -p ../main/.git/info; git rev-parse HEAD > ../main/.git/info/grafts
        git replace HEAD $(git commit-tree -m other main^{tree}) 2>/dev/null
        """);
    lane.handIn("main", lane.head());
    assertThat(repo.sh("git -C one log --format=%s%G? main.. 2>/dev/null"))
        .isEqualTo("workG\nworkG");
  }

  @Test
  void aForgedCommitIsNotSigned() throws Exception {
    Lane lane =
        committed(
            """
            file() { echo "$G/objects/$(echo $1 | cut -c1-2)/$(echo $1 | cut -c3-)"; }
            other=$(git commit-tree -m forged -p main main^{tree})
            cp -f "$(file $other)" "$(file $(git rev-parse HEAD))"
            """);
    failsAndLeavesTheBranch(lane, "main", lane.head());
  }

  @Test
  void aLinkedReflogOrObjectFolderIsNotWrittenThrough() throws Exception {
    Lane lane = committed("");
    repo.damage(lane, "ln -sf \"$HOME/signers\" \"$G/logs/refs/heads/lanes/one\"");
    String signers = repo.sh("cat home/signers");
    lane.acceptMovedRefs();
    failsAndLeavesTheBranch(lane, "main", "reflog");
    assertThat(repo.sh("cat home/signers")).isEqualTo(signers);

    repo.sh("cd main/.git/objects; for n in $(seq 10 99); do [ -e $n ] || ln -s ~ $n; done");
    failsAndLeavesTheBranch(lane, "main", "is a link");
  }
}

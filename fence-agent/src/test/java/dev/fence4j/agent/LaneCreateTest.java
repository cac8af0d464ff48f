package dev.fence4j.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(300)
class LaneCreateTest {
  @AutoClose private Repo repo;

  private Lane create(String repository, String worktree, String branch, String start)
      throws Exception {
    return Lane.create(
        repo.run(), repo.root.resolve(repository), repo.root.resolve(worktree), branch, start);
  }

  /** An open lane keeps the notes of its siblings until it closes, so those are left out then. */
  private List<String> everything() throws Exception {
    String files = "find . -name reftable -prune -o ! -name '*.lane' -print | sort";
    return repo.sh("git -C main for-each-ref; " + files).lines().toList();
  }

  private void fails(
      String repository, String worktree, String branch, String start, String... words)
      throws Exception {
    List<String> before = everything();
    assertThatThrownBy(() -> create(repository, worktree, branch, start))
        .hasMessageContainingAll(words);
    assertThat(everything()).containsExactlyElementsOf(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "new-git", "reftable"})
  void fromACheckoutAWorktreeOrABareRepositoryToASignedCommit(String format) throws Exception {
    repo = new Repo(format);
    repo.sh("cd main; echo later > file; git commit -qam later; git clone -q --bare . ../bare");
    repo.sh("mkdir empty");
    Lane lane = Lane.create(repo.run(), repo.root.resolve("main"), repo.root.resolve("a/b"), "x/y");
    assertThat(repo.sh("cd a/b; git status -sb; cat file")).isEqualTo("## x/y\nlater");
    repo.inside(lane, "echo work > file; git commit -qam work");
    lane.handIn("main", lane.head());
    repo.sh("git -C main verify-commit x/y; git -C main fsck");

    create("one", "empty", "lanes/old", "main~");
    assertThat(repo.sh("cd empty; git status -sb; cat file")).isEqualTo("## lanes/old\nstart");
    repo.inside(create("bare", "c", "lanes/c", "main"), "git commit -q --allow-empty -m bare");
    assertThat(repo.sh("git -C bare log -1 --format=%s lanes/c")).isEqualTo("bare");
    assertThat(repo.run().warnings()).noneMatch(warning -> warning.contains("filter"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "reftable"})
  void badInputIsNamedAndChangesNothing(String format) throws Exception {
    repo = new Repo(format);
    repo.sh("ln -s receipts link; mkdir main/sub; git -C main pack-refs --all");
    fails("main/sub", "new", "lanes/x", "main", Lane.NOT_A_LANE, "not a git repository");
    fails("absent", "new", "lanes/x", "main", Lane.NOT_A_LANE, "not a git repository");
    fails("main", "one", "lanes/x", "main", Lane.NOT_A_LANE, "in use");
    fails("main", "main/.git/x", "lanes/x", "main", Lane.NOT_A_LANE, "in use");
    fails("main", "link/new", "lanes/x", "main", Lane.NOT_A_LANE, "symlink");
    for (String name : new String[] {"flat", "../x", "a/b..c", "-f/x", "a/x.lock", "/x", ""}) {
      fails("main", "new", name, "main", Lane.NOT_A_LANE, "such as lanes/one");
    }
    fails("main", "new", "lanes/one", "main", Lane.NOT_A_LANE, "already exists");
    fails("main", "new", "lanes/one/x", "main", Lane.NOT_A_LANE, "already exists");
    fails("main", "new", "lanes/x", "--all", Lane.NOT_A_LANE, "start point");
    create("main", "new", "lanes/x", "main");
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "reftable"})
  void aFailureOfGitLeavesNothingBehind(String format) throws Exception {
    repo = new Repo(format);
    repo.sh(
        """
        cd main; git worktree add -q --detach ../stale; rm -r ../stale
        echo lost > lost; git add lost; git commit -qm lost
        rm -f .git/objects/$(git rev-parse HEAD:lost | sed 's|..|&/|')
        """);
    fails("main", "stale", "fresh/x", "main~", Run.PART_FAILED, "already registered");
    fails("main", "a/b/new", "fresh/x", "main", Run.PART_FAILED, "lost");
    fails("main", "receipts", "fresh/x", "main", Run.PART_FAILED, "lost");
    create("main", "a/b/new", "fresh/x", "main~");
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "new-git", "reftable"})
  void nothingThatALaunchWroteIsRun(String format) throws Exception {
    repo = new Repo(format);
    repo.environment.put("PATH", repo.one + "/bin:" + repo.environment.get("PATH"));
    repo.inside(
        repo.lane(),
        """
        echo 'file filter=own' > .gitattributes; git add .; git commit -qm attributes; mkdir bin
        for name in git run post-checkout reference-transaction post-index-change; do
          printf '#!/bin/sh\\ntouch %s/ran; cat\\n' "$ROOT" > bin/$name; chmod +x bin/$name
        done
        """);
    repo.environment.compute("PATH", (name, path) -> path.substring(path.indexOf(':') + 1));
    repo.sh(
        """
        for key in filter.own.smudge core.fsmonitor hook.own.command; do
          git config --global $key "$PWD/one/bin/run"
        done
        git config --global filter.own.required true
        git config --global core.hooksPath "$PWD/one/bin"
        for event in reference-transaction post-index-change post-checkout; do
          git config --global --add hook.own.event $event
        done
        """);
    create("main", "two", "lanes/two", "lanes/one");
    assertThat(repo.root.resolve("ran")).doesNotExist();
    assertThat(repo.root.resolve("two/file")).hasContent("start");

    repo.sh("git -C main worktree add -q --detach ../control lanes/one < /dev/null");
    assertThat(repo.root.resolve("ran")).as("the person's plain git runs it").exists();
  }

  @Test
  void whatALaunchLeftIsNotObeyed() throws Exception {
    repo = new Repo();
    repo.damage(
        repo.lane(),
        """
        echo 'ref: refs/tags/planted' > "$G/refs/heads/lanes/symbolic"
        ln -s "$HOME/signers" "$G/logs/refs/heads/lanes/logged"
        ln -s "$HOME" "$G/refs/heads/lanes/folder"
        printf '[core]\\nautocrlf = true\\n' > settings
        """);
    String signers = repo.sh("cat home/signers");
    fails("main", "new", "lanes/symbolic", "main", "already exists");
    fails("main", "new", "lanes/folder/x", "main", "already exists");
    fails("main", "new", "lanes/logged", "main", "reflog");
    assertThat(repo.sh("cat home/signers")).isEqualTo(signers);

    repo.sh("git -C main config include.path \"$PWD/one/settings\"");
    fails("main", "new", "lanes/x", "main", "one/settings");
    repo.sh("cp one/settings main/.gitconfig; git -C main config include.path ../.gitconfig");
    create("main", "new", "lanes/x", "main");
  }

  @Test
  void lfsFilesAreFilledInInsideTheFence() throws Exception {
    repo = new Repo();
    repo.useLfs();
    repo.sh("cd main; echo large > a.bin; git add a.bin; git commit -qm large");
    Lane lane = create("main", "two", "lanes/two", "main");
    assertThat(repo.sh("cat two/a.bin")).contains("oid sha256:");
    assertThat(repo.run().warnings()).singleElement().asString().contains("git lfs checkout");
    repo.inside(lane, "git lfs checkout");
    assertThat(repo.sh("cd two; git status --short; cat a.bin")).isEqualTo("large");
  }
}

package dev.fence4j.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Everyday git inside a lane, judged by the host's git. */
@Timeout(300)
class LaneGitTest {
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest(name = "{0}, {1}")
  @CsvSource({
    "bubblewrap, files", "bubblewrap, new-git", "bubblewrap, reftable",
    "landlock, files", "landlock, new-git", "landlock, reftable"
  })
  @interface Everywhere {}

  @AutoClose private Repo repo;

  private Lane open(String backend, String format) throws Exception {
    repo = new Repo(format);
    repo.sh("cd main; echo theirs > file; git commit -qam ahead");
    repo.runOn(backend);
    return repo.lane();
  }

  /** Also checks that git sees nothing half-finished. */
  private void handsIn(Lane lane, String branch, String signedSubjects) throws Exception {
    assertThat(lane.movedRefs()).isEmpty();
    assertThat(lane.branch()).isEqualTo("refs/heads/" + branch);
    assertThat(repo.sh("git -C one status"))
        .isEqualTo("On branch " + branch + "\nnothing to commit, working tree clean");
    lane.handIn("main", lane.head());
    assertThat(repo.sh("git -C main log --format='%s %G?' main.." + branch))
        .isEqualTo(signedSubjects);
  }

  @Everywhere
  @CsvSource({"mounts, files", "srt, files", "docker, files"})
  void switchingWithinTheNamespace(String backend, String format) throws Exception {
    Lane lane = open(backend, format);
    repo.inside(
        lane,
        """
        git switch -qc lanes/try; git commit -q --allow-empty -m try
        git switch -qc lanes/fix/it lanes/one; git commit -q --allow-empty -m fix
        """);
    assertThat(lane.branch()).isEqualTo("refs/heads/lanes/fix/it");
    try (Run later = Run.open(repo.sandbox())) {
      Lane again = Lane.open(later, repo.one);
      String script = "git switch -q lanes/try; git commit -q --allow-empty -m more";
      Repo.succeeded(later.run(Repo.NOTHING, repo.script(repo.one, script), again));
      assertThat(again.movedRefs()).isEmpty();
    }
    handsIn(lane, "lanes/try", "more G\ntry G");
  }

  @Everywhere
  @CsvSource({"mounts, reftable", "srt, reftable"})
  void rebase(String backend, String format) throws Exception {
    Lane lane = open(backend, format);
    repo.inside(lane, "echo x > new; git add new; git commit -qm work; git rebase main");
    assertThat(repo.one.resolve("file")).hasContent("theirs");
    handsIn(lane, "lanes/one", "work G");
  }

  @Everywhere
  void aRebaseThatOneRunLeavesAndTheNextFinishes(String backend, String format) throws Exception {
    Lane first = open(backend, format);
    repo.inside(
        first, "git switch -qc lanes/b; echo ours > file; git commit -qam work; ! git rebase main");
    Lane lane = repo.lane();
    assertThat(lane.branch()).isEqualTo("refs/heads/lanes/b");
    assertThat(lane.head()).isEqualTo(repo.sh("git -C main rev-parse lanes/b"));
    assertThatThrownBy(() -> lane.handIn("main", lane.head()))
        .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "git rebase --continue");
    repo.inside(lane, "echo both > file; git add file; GIT_EDITOR=true git rebase --continue");
    assertThat(repo.sh("git -C main show lanes/b:file")).isEqualTo("both");
    handsIn(lane, "lanes/b", "work G");
  }

  /** Under mounts git cannot make packed-refs.lock, without which it deletes no ref. */
  @ParameterizedTest
  @ValueSource(strings = {"mounts", "srt", "docker"})
  void underMountsTheLeftoverRefIsRemovedByHand(String backend) throws Exception {
    Lane lane = open(backend, "files");
    repo.inside(
        lane,
        """
        for name in a b; do echo x > $name; git add $name; git commit -qm $name; done
        git rebase main
        rm "$(git rev-parse --git-path CHERRY_PICK_HEAD)"
        git switch -qc lanes/picked main; git cherry-pick lanes/one~ lanes/one
        rm "$(git rev-parse --git-path CHERRY_PICK_HEAD)"
        git branch lanes/doomed; if git branch -D lanes/doomed; then exit 1; fi
        rm "$G/refs/heads/lanes/doomed"
        """);
    handsIn(lane, "lanes/picked", "b G\na G");
  }

  @Everywhere
  void cherryPick(String backend, String format) throws Exception {
    Lane lane = open(backend, format);
    repo.sh("cd main; echo 2 > second; git add second; git commit -qm second");
    repo.inside(lane, "git cherry-pick -x main~ main; git commit -q --allow-empty -m after");
    handsIn(lane, "lanes/one", "after G\nsecond G\nahead G");
  }

  @Everywhere
  @CsvSource({"mounts, files", "srt, files"})
  void theCommitHoldsAnLfsPointerAndTheStoreItsContent(String backend, String format)
      throws Exception {
    Lane lane = open(backend, format);
    repo.useLfs();
    repo.sh("rm -rf main/.git/lfs");
    repo.inside(
        lane,
        """
        echo large > a.bin; git add a.bin; git commit -qm work
        touch a.bin; git status; rm a.bin; git checkout a.bin
        ! touch "$G/hooks/pre-push"
        """);
    assertThat(repo.one.resolve("a.bin")).hasContent("large");
    assertThat(repo.sh("git -C main show lanes/one:a.bin")).contains("oid sha256:");
    assertThat(repo.sh("cat main/.git/lfs/objects/*/*/*")).isEqualTo("large");
    handsIn(lane, "lanes/one", "work G");
  }
}

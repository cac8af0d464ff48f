package dev.fence4j.undo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What comes back, and what is left alone. */
class UndoTest extends Fixture {
  private static final String REPOSITORY =
      "git init -q -b main; echo ignored > .gitignore; echo 1 > f; git add -A; git commit -qm one;";

  @Test
  void aBranchTheIndexAndIgnoredFilesComeBack() throws Exception {
    sh(REPOSITORY + "git branch side; echo 2 > f; git add f; echo i > ignored; echo u > untracked");
    Map<Path, String> start = describe(work);

    Changes changes =
        launch("git branch -qD side; git reset -q --hard; git clean -qfdx; git gc -q --prune=now");

    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
    assertThat(sh("git fsck; git branch; git show :f")).isEqualTo("* main\n  side\n2\n");
  }

  @Test
  void aLaterCommitKeepsTheObjectsThatItRestsOn() throws Exception {
    sh(REPOSITORY);
    Changes changes = launch("echo 2 > f; git commit -qam two; git branch launched");
    sh("echo mine > g; git add g; git commit -qm three");

    assertThat(lines(changes.undo().conflicts()))
        .contains(".git/refs/heads/main (it has been changed since)");
    assertThat(sh("git fsck; git branch; git log --format=%s; cat f"))
        .isEqualTo("* main\nthree\ntwo\none\n1\n");
  }

  @Test
  void aNewRepositoryThatHasBeenUsedSinceStays() throws Exception {
    Changes changes = launch(REPOSITORY);
    sh("git commit -q --allow-empty -m two");

    assertThat(lines(changes.undo().conflicts()))
        .contains(".git (it is a new repository that has been used since)");
    assertThat(sh("git fsck; git log --format=%s")).isEqualTo("two\none\n");
  }

  @Test
  void laterWorkStaysAndEachConflictIsNamed() throws Exception {
    sh("for f in both launch person remade dropped; do echo old > $f; done");
    Changes changes =
        launch(
            "for f in both launch dropped; do echo bad > $f; done; rm remade; mkdir d; echo > d/f");
    sh("for f in both person remade new d/mine; do echo mine > $f; done; rm dropped");

    assertThat(lines(changes.undo().conflicts()))
        .containsExactlyInAnyOrder(
            "both (it has been changed since)",
            "remade (it has been made since)",
            "dropped (it has been removed since)",
            "d (it holds files that stay)");
    assertThat(sh("grep -r '' * | sort").lines())
        .containsExactly(
            "both:mine", "d/mine:mine", "launch:old", "new:mine", "person:mine", "remade:mine");
  }

  @Test
  void onlyChosenPathsComeBack() throws Exception {
    sh("mkdir -p d/e; for f in a ab d/e/f d/g; do echo $f > $f; done");
    Map<Path, String> start = describe(work);
    Changes changes = launch("rm -r *; echo > new");

    assertThat(changes.undo(Path.of("a"), work.resolve("d/e/f")).conflicts()).isEmpty();
    assertThat(sh("find * -type f | sort")).isEqualTo("a\nd/e/f\nnew\n");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> changes.undo(Path.of("../home")))
        .withMessageContaining("\"../home\": name one inside");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> changes.undo(Path.of("d/typo")))
        .withMessageContaining("\"d/typo\": there is none");

    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void noLinkIsFollowedOrWrittenThrough() throws Exception {
    sh(
        "mkdir d ../out; for f in d/f soft hard mode; do echo in > $f; done; for f in f soft hard;"
            + " do echo out > ../out/$f; done; cp -p mode ../out");
    Map<Path, String> start = describe(work);
    Changes changes =
        launch(
            "rm -r *; ln -s ../out d; ln -s ../out/soft .; ln ../out/hard ../out/mode .; chmod 600"
                + " mode; ln -s ../out added");
    Map<Path, String> outside = describe(root.resolve("out"));

    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
    assertThat(describe(root.resolve("out"))).isEqualTo(outside);
  }

  @Test
  void aLinkThatAppearsDuringTheRestoreIsNotFollowed() throws Exception {
    sh(
        "mkdir d e ../out; for f in d/1 d/2 e/3; do echo in > $f; done; mkdir d/sub; ln -s 1"
            + " d/link");
    Map<Path, String> outside = describe(root.resolve("out"));
    Progress swap =
        (step, entries) -> {
          if (step.equals("restoring") && entries == 1) {
            try {
              sh("for d in d e; do mv $d moved-$d; ln -s ../out $d; done");
            } catch (Exception e) {
              throw new AssertionError(e);
            }
          }
        };
    checkpoints = settings().progress(swap).build();

    Restoration done = launch("rm -r d/* e/*").undo();

    assertThat(describe(root.resolve("out"))).isEqualTo(outside);
    assertThat(done.conflicts()).map(Skipped::path).contains(Path.of("e"));
    assertThat(work.resolve("moved-d/2")).hasContent("in");
  }

  @Test
  void aLinkKeepsItsExactTarget() throws Exception {
    sh("ln -s d/ a; ln -s //x//y b; ln -s \"$(printf '../\\377/x')\" c");
    Map<Path, String> start = describe(work);

    assertThat(launch("rm a b c").undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void whatTheChildLockedIsStillReadAndUndone() throws Exception {
    sh("mkdir d; echo 1 > d/f; echo 2 > g");
    Map<Path, String> start = describe(work);
    Changes changes =
        launch("echo 3 > d/f; mkdir n; echo > n/f; mkfifo p; chmod 0 d/f d g n/f n .");

    assertThat(lines(changes.after().skipped())).containsExactly("p (a socket, FIFO or device)");
    assertThat(Files.getPosixFilePermissions(work)).isEmpty();
    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void rootGivesFilesBackToTheirOwners() throws Exception {
    assumeTrue(IS_ROOT, "Only root can give a file away");
    sh("mkdir d e; echo > d/f; ln -s f d/l; chown -hR 4321:4322 d e; chmod 4755 d/f");
    Map<Path, String> start = describe(work);

    assertThat(launch("rm -r d; chown 0:0 e").undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void theFolderItselfComesBackButNotThroughALink() throws Exception {
    sh("echo 1 > f");
    Map<Path, String> start = describe(work);
    Changes changes = launch("cd ..; rm -r work; ln -s home work");

    assertThatThrownBy(changes::undo)
        .isInstanceOf(FenceException.class)
        .hasMessageContaining("symlink");
    assertThat(home.resolve("f")).doesNotExist();
    Files.delete(work);
    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void oneFileCanBeCovered() throws Exception {
    sh("echo 1 > f; echo 1 > other");
    Checkpoint before = checkpoints.take(work.resolve("f"));
    sh("echo 2 > f; echo 2 > other");

    assertThat(lines(before.changes().list())).containsExactly("changed f");
    assertThat(before.restore().restored()).isEqualTo(1);
    assertThat(sh("cat f other")).isEqualTo("1\n2\n");
  }

  /** Undoes the one launch, and stops dead after the first file, as if it had been killed. */
  static final class Halting {
    private Halting() {}

    public static void main(String[] args) throws IOException {
      Progress halt =
          (step, entries) -> {
            if (step.equals("restoring")) {
              Runtime.getRuntime().halt(9);
            }
          };
      List<Checkpoint> both =
          Checkpoints.builder()
              .stateFolder(Path.of(args[0]))
              .progress(halt)
              .build()
              .list(Path.of("."));
      both.get(1).changesUntil(both.get(0)).undo();
    }
  }

  @Test
  void anotherJvmUndoesAndAfterItsDeathASecondRunFinishes() throws Exception {
    sh("mkdir -p a/b; for f in a/b/1 a/b/2 a/3 z; do echo $f > $f; done; chmod 555 a/b a");
    Map<Path, String> start = describe(work);
    Changes changes = launch("chmod 755 a a/b; rm -r a/* z; chmod 555 a");

    String java =
        "'%s/bin/java' -XX:TieredStopAtLevel=1 -cp '%s' '%s' %s"
            .formatted(
                System.getProperty("java.home"),
                System.getProperty("java.class.path"),
                Halting.class.getName(),
                root);
    assertThat(sh(java + " || echo $?; find * -type f | wc -l").lines().map(String::strip))
        .containsExactly("9", "1");
    // As if it had died while it wrote the next file.
    sh("echo half > \"$(head -n 1 " + store() + "/records/*/restoring)\"");

    Restoration second = changes.undo();
    assertThat(second.conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
    assertThat(changes.after().changesUntil(second.unfinished().orElseThrow()).list()).isEmpty();
    assertThat(changes.undo().restored()).isZero();
  }

  @Test
  void twoRestoresOfOneFolderDoNotRunAtOnce() throws Exception {
    sh("echo > f");
    Changes changes = launch("rm f");
    Progress second =
        (step, entries) ->
            assertThatThrownBy(changes::undo).hasMessageContaining("is being restored");

    assertThat(settings().progress(second).build().list(work).get(1).restore().restored())
        .isEqualTo(1);
  }

  @Test
  void anOldLooseRefDoesNotHideALaterPackedOne() throws Exception {
    sh(REPOSITORY + "git checkout -qb topic/a");
    Changes changes = launch("git gc -q");
    sh("git commit -q --allow-empty -m mine; git gc -q");

    Restoration done = changes.undo();

    assertThat(sh("git fsck; git log --format=%s")).isEqualTo("mine\none\n");
    assertThat(done.conflicts()).map(Skipped::path).contains(Path.of(".git/refs/heads/topic/a"));
  }

  @Test
  void aFolderThatBecameALinkKeepsItsOwnCheckpoints() throws Exception {
    Checkpoint own = checkpoints.take(work);
    checkpoints.take(home);
    sh("cd ..; rmdir work; ln -s home work");

    assertThat(checkpoints.list(work)).containsExactly(own);
  }

  @Test
  void anExcludedEntryThatWasRenamedStays() throws Exception {
    checkpoints = settings().exclude("data").exclude("key").build();
    sh("mkdir data d; echo 1 > data/x; echo 2 > d/key");

    Restoration done = launch("mv data data2; mv d/key key2; echo > new").undo();

    assertThat(sh("find * -type f | sort")).isEqualTo("data2/x\nkey2\n");
    assertThat(done.conflicts())
        .map(conflict -> conflict.path().toString())
        .containsExactlyInAnyOrder("data", "data2", "d/key", "key2");
  }

  @Test
  void whatWasMovedOutOfAnExcludedFolderIsInTheUndosCheckpoint() throws Exception {
    checkpoints = settings().exclude("data").build();
    sh("mkdir data; echo 1 > data/x");

    launch("mv data/x x").undo().checkpoint().restore(Path.of("x"));

    assertThat(work.resolve("x")).hasContent("1");
  }

  @Test
  void theNameOfAStateFolderHidesNothing() throws Exception {
    sh("mkdir src; echo 1 > src/f");
    Map<Path, String> start = describe(work);
    Path name = store().getParent().getFileName();
    Changes changes = launch("mv src " + name + "; mkdir " + name + "-bin " + name + "-runs");

    assertThat(lines(changes.list())).contains("renamed src/f -> " + name + "/f");
    assertThat(changes.undo().conflicts()).isEmpty();
    assertThat(describe(work)).isEqualTo(start);
  }

  @Test
  void aSavedPathComesBackWhateverInodeItHasNow() throws Exception {
    checkpoints = settings().exclude("data").build();
    sh("mkdir data src; echo 1 > src/f");

    // As when a new src gets the inode number of a removed folder.
    launch("rm -r src; mv data src").undo();

    assertThat(work.resolve("src/f")).hasContent("1");
  }
}

package dev.fence4j.agent;

import static dev.fence4j.agent.Repo.NOTHING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(300)
class RefComparisonTest {
  private static final String COMMIT = "git commit -q --allow-empty -m work";

  @AutoClose private final Repo repo = new Repo();

  RefComparisonTest() throws Exception {}

  /** Starts a launch that runs {@code then} once its input is closed. */
  private FencedProcess paused(Lane lane, String then) throws Exception {
    return repo.run().start(NOTHING, repo.script(lane.worktree(), "cat; " + then), lane);
  }

  private static void resume(FencedProcess process) throws Exception {
    process.getOutputStream().close();
    assertThat(process.waitFor()).isZero();
  }

  @Test
  void aMovedRefBlocksThisRunAndTheNextUntilItIsAccepted() throws Exception {
    String start = repo.sh("cd main && git branch lanes/idle && git rev-parse HEAD");
    String head;
    try (Run first = Run.open(repo.sandbox())) {
      Lane lane = Lane.open(first, repo.one);
      first.run(NOTHING, repo.script(repo.one, COMMIT + "; git branch -f lanes/idle"), lane);
      head = lane.head();
      assertThat(lane.movedRefs())
          .singleElement()
          .hasToString("refs/heads/lanes/idle: " + start + " -> " + head);
      assertThatThrownBy(() -> lane.handIn("main", head))
          .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "lanes/idle");
    }
    Lane again = repo.lane();
    assertThatThrownBy(() -> again.handIn("main", head)).hasMessageContaining("lanes/idle");
    assertThat(again.head()).isEqualTo(head);
    again.acceptMovedRefs();
    assertThat(again.handIn("main", head)).isNotEqualTo(head);
    repo.run().close();
    assertThat(repo.git.resolve("fence-lanes")).doesNotExist();
  }

  @Test
  void aRefThatTheLaunchCouldNotWriteBlocksNothing() throws Exception {
    String person =
        """
        cd main; git commit -q --allow-empty -m mine; git tag -f v1 >/dev/null
        git fetch -q . main:refs/remotes/origin/main; git pack-refs --all --no-prune
        """;
    Lane lane = repo.lane();
    FencedProcess process = paused(lane, COMMIT);
    repo.sh(person);
    resume(process);
    assertThat(lane.movedRefs()).isEmpty();
    lane.handIn("main", lane.head());

    Policy tags = Policy.builder().allowWrite(repo.git.resolve("refs/tags")).build();
    process = repo.run().start(tags, repo.script(repo.one, "cat"), lane);
    repo.sh(person);
    resume(process);
    assertThat(lane.movedRefs()).extracting(MovedRef::name).containsExactly("refs/tags/v1");
  }

  @Test
  void whatGitWouldSkipFollowOrWaitOnIsReported() throws Exception {
    repo.sh("git -C main branch lanes/gone");
    Lane lane = repo.lane();
    repo.damage(
        lane,
        """
        cd "$G/refs/heads/lanes"
        rm gone; mkfifo fifo; printf 'junk\\033[2J' > broken; ln -s "$HOME/.ssh/key" link
        echo 'ref: refs/heads/main' > one
        ln -sf "$HOME/.gitconfig" "$G/logs/refs/heads/lanes/one"
        ln -s "$HOME" "$G/objects/zz"; ln -s "$HOME" "$G/lfs/objects"
        """);
    assertThat(lane.movedRefs())
        .extracting(ref -> ref.name().replace("refs/heads/lanes/", ""))
        .containsExactlyInAnyOrder(
            "gone", "fifo", "broken", "link", "one", "logs/one", "objects/zz", "lfs/objects");
    assertThat(lane.movedRefs().toString()).doesNotContain("\033", "PRIVATE KEY");
    assertThatThrownBy(lane::head).hasMessageContaining("does not name a commit");
  }

  @Test
  void refsAreComparedAfterAKillAForeignSpawnerAndClosing() throws Exception {
    Lane lane = repo.lane();
    String script = "git branch lanes/%s; echo; exec sleep 100";
    FencedProcess killed =
        repo.run().start(NOTHING, repo.script(repo.one, script.formatted("killed")), lane);
    assertThat(killed.getInputStream().read()).isEqualTo('\n');
    assertThatThrownBy(() -> lane.checkHandIn(lane.head())).hasMessageContaining("still running");
    killed.destroyForcibly().waitFor();
    assertThat(lane.movedRefs()).hasSize(1);

    try (Launch launch =
        repo.run().wrap(NOTHING, repo.script(repo.one, "git branch lanes/wrapped"), lane)) {
      assertThat(new ProcessBuilder(launch.argv()).start().waitFor()).isZero();
    }
    assertThat(lane.movedRefs()).hasSize(2);

    FencedProcess left =
        repo.run().start(NOTHING, repo.script(repo.one, script.formatted("left")), lane);
    assertThat(left.getInputStream().read()).isEqualTo('\n');
    repo.run().close();
    assertThat(lane.movedRefs()).hasSize(3);
  }

  @Test
  void aSiblingThatClosedAccountsOnlyForTheHeadThatItLeft() throws Exception {
    repo.sh("git -C main worktree add -q -b lanes/two ../two");
    Lane lane = repo.lane();
    FencedProcess innocent = paused(lane, "true");
    siblingCommits();
    repo.sh("git -C main pack-refs --all --no-prune");
    resume(innocent);
    assertThat(lane.movedRefs()).isEmpty();

    FencedProcess meddler = paused(lane, "git update-ref refs/heads/lanes/two main");
    siblingCommits();
    resume(meddler);
    assertThat(lane.movedRefs()).extracting(MovedRef::name).containsExactly("refs/heads/lanes/two");
  }

  private void siblingCommits() throws Exception {
    try (Run other = Run.open(repo.sandbox())) {
      Lane two = Lane.open(other, repo.root.resolve("two"));
      Repo.succeeded(other.run(NOTHING, repo.script(two.worktree(), COMMIT), two));
    }
  }

  /** A host that keeps a lane open until it is killed. */
  static final class OtherHost {
    public static void main(String[] args) throws IOException {
      Lane lane = Lane.open(Run.open(Sandbox.open()), Path.of(args[0]));
      System.out.println(lane.branch());
      System.in.read();
    }
  }

  @Test
  void aSiblingInAnotherProcessIsLiveOnlyWhileThatProcessIs() throws Exception {
    repo.sh("git -C main worktree add -q -b lanes/two ../two");
    Process host =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                OtherHost.class.getName(),
                repo.root.resolve("two").toString())
            .start();
    Lane lane = repo.lane();
    try {
      assertThat(host.inputReader().readLine()).isEqualTo("refs/heads/lanes/two");
      repo.inside(lane, COMMIT + "; git update-ref refs/heads/lanes/two HEAD");
      assertThat(lane.movedRefs()).isEmpty();
    } finally {
      host.destroyForcibly().waitFor();
    }
    repo.inside(lane, COMMIT + "; git update-ref refs/heads/lanes/two HEAD");

    assertThat(lane.movedRefs()).hasSize(1);

    Path notes = repo.git.resolve("fence-lanes");
    Files.writeString(notes.resolve("x.lane"), "fence-lane 2\nlater\n");
    assertThatThrownBy(() -> repo.inside(lane, "true")).hasMessageContaining("upgrade Fence");
    Files.delete(notes.resolve("x.lane"));
    lane.acceptMovedRefs();
    repo.run().close();
    assertThat(notes).as("The killed host's files are removed too").doesNotExist();
  }

  @Test
  void aLanesLockSurvivesItsOwnJvmReadingTheNotes() throws Exception {
    repo.inside(repo.lane(), "true");
    String probe =
        "python3 -c 'import fcntl, sys; fcntl.lockf(open(sys.argv[1]), fcntl.LOCK_SH |"
            + " fcntl.LOCK_NB, 1)'";
    assertThat(repo.sh(probe + " " + repo.git + "/fence-lanes/*.lock 2>&1 | tail -n 1"))
        .contains("BlockingIOError");
  }

  @Test
  void eightLanesCommitAndHandInAtOnceWithNoFalseAlarm() throws Exception {
    repo.sh("for n in 0 1 2 3 4 5 6 7; do git -C main worktree add -q -b lanes/$n ../$n; done");
    repo.run();
    CyclicBarrier allRunning = new CyclicBarrier(8);
    List<Callable<List<MovedRef>>> lanes = new ArrayList<>();
    for (int n = 0; n < 8; n++) {
      Path worktree = repo.root.resolve("" + n);
      String script =
          "cat; for i in $(seq %d); do echo $PWD $i > file; git commit -qam $i; done"
              .formatted(1 + n % 4);
      lanes.add(
          () -> {
            try (Run own = Run.open(repo.sandbox())) {
              Lane lane = Lane.open(own, worktree);
              FencedProcess process = own.start(NOTHING, repo.script(worktree, script), lane);
              allRunning.await();
              resume(process);
              lane.handIn("main", lane.head());
              return lane.movedRefs();
            }
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      for (Future<List<MovedRef>> moved : threads.invokeAll(lanes)) {
        assertThat(moved.get()).isEmpty();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(repo.sh("git -C main log --format=%G? --branches ^main")).matches("(G\\n?){20}");
    assertThat(repo.git.resolve("fence-lanes")).doesNotExist();
  }
}

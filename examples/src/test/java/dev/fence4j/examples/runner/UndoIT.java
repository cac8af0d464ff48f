package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.examples.runner.Shell.Result;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code --checkpoint}, {@code fence diff} and {@code fence undo}, through the real script. */
class UndoIT {
  private static final String RUN = "\"$FENCE\" run --checkpoint ";

  private Shell shell;

  @BeforeEach
  void open() throws Exception {
    shell = new Shell();
  }

  @AfterEach
  void close() throws Exception {
    if (shell != null) {
      shell.close();
    }
  }

  private Result run(String script) throws Exception {
    return shell.run("export LC_ALL=C.UTF-8 FENCE_STATE_FOLDER=" + shell.root + "; " + script);
  }

  @Test
  void aLinkedWorktreesRepositoryIsSavedUnlessItIsALanes() throws Exception {
    shell.need("git init -q && git commit -q --allow-empty -m one");
    shell.need("git worktree add -q -b lanes/one ../one");
    String repository = shell.work.resolve(".git").toString();

    Result lane = run("cd ../one; " + RUN + "--lane . -- touch new");
    assertThat(lane.err())
        .contains("not in the checkpoint: " + repository + " (the lane's repository)", "added new");

    Result plain = run("cd ../one; " + RUN + "--workspace . -- git branch made");
    assertThat(plain.err()).contains(repository).doesNotContain("not in the checkpoint");
    assertThat(shell.work.resolve(".git/refs/heads/made")).exists();
    assertThat(run("\"$FENCE\" undo").status()).isZero();
    assertThat(shell.work.resolve(".git/refs/heads/made")).doesNotExist();
  }

  @Test
  void aLaunchIsListedShownAndUndone() throws Exception {
    shell.need("command -v git");
    run(
        "git init -q; echo 1 > f; git add f; git commit -qm one; echo 2 > f; echo u > untracked;"
            + " echo b > both; mkdir node_modules; touch node_modules/m; cp -a . ../copy");

    Result launch =
        run(
            RUN
                + "--checkpoint-exclude node_modules --workspace . -- sh -c 'git reset -q --hard;"
                + " rm untracked; echo c > both; exit 3'");
    assertThat(launch.status()).isEqualTo(3);
    assertThat(launch.err())
        .contains(
            "node_modules (excluded)",
            "changed f\n",
            "removed untracked\n",
            " in .git\n",
            "fence undo\n");

    assertThat(run("\"$FENCE\" diff | (cd ../copy; git apply; cat f; ls)").out())
        .isEqualTo("1\nboth\nf\nnode_modules\n");

    assertThat(
            run("cd ..; \"$FENCE\" undo work --path untracked && cat work/untracked work/f").out())
        .isEqualTo("u\n1\n");
    Result undo = run("echo mine > both; \"$FENCE\" undo");
    assertThat(undo.status()).isEqualTo(1);
    assertThat(undo.err()).contains("conflict, left as it is: both (it has been changed since)");
    assertThat(run("cat f both").out()).isEqualTo("2\nmine\n");

    String takeBack = undo.err().replaceFirst("(?s).*to take this back: fence (.*)\n", "$1");
    assertThat(run("\"$FENCE\" " + takeBack + " && cat f both").out()).isEqualTo("1\nmine\n");
  }

  @Test
  void everyGrantIsCoveredAndAFolderPastTheLimitStopsTheLaunch() throws Exception {
    run("mkdir a b; echo 1 > a/f; echo 2 > b/f; echo 3 > file");
    String grants = RUN + "--write a --write b --write file -- sh -c ";
    assertThat(run(grants + "'rm a/f; echo x > b/f; echo y > file'").status()).isZero();

    Result refused = run("truncate -s 9G b/huge; " + grants + "'touch a/ran'");
    assertThat(refused.status()).isEqualTo(125);
    assertThat(refused.err()).contains("8192 MiB", "--checkpoint-exclude");
    assertThat(shell.work.resolve("a/ran")).doesNotExist();

    assertThat(run("rm b/huge; \"$FENCE\" diff").out())
        .contains("--- a/a/f\n", "+++ b/b/f\n", "+++ b/file\n");
    assertThat(run("\"$FENCE\" undo && cat a/f b/f file").out()).isEqualTo("1\n2\n3\n");

    assertThat(run("\"$FENCE\" undo a").err())
        .contains("put back 0 paths", "fence undo " + shell.work.resolve("b"));

    Result none = run("\"$FENCE\" undo ../home");
    assertThat(none.status()).isEqualTo(2);
    assertThat(none.err()).contains("No launch has a checkpoint of", "--checkpoint");
  }

  @Test
  void aTerminalGetsColourAndProgressAndNoneOfTheChildsControls() throws Exception {
    shell.need("script -qec true /dev/null");
    Files.writeString(shell.work.resolve("f"), "old\n");
    run(RUN + "--write . -- sh -c 'printf \"\\033[2Jnew\\n\" > f'");

    String shown = run("script -qec '\"$FENCE\" diff; \"$FENCE\" undo' /dev/null").out();

    assertThat(shown)
        .contains(
            "\033[31m-old\033[m",
            "\033[32m+\\" + "u001b[2Jnew",
            "fence: restoring files: 1\r\033[K")
        .doesNotContain("\033[2J");
  }

  @Test
  void aRunnerThatIsToldToStopStillRecordsTheEnd() throws Exception {
    Result result =
        run(
            "echo 1 > f; "
                + RUN
                + "--write . -- sh -c 'rm f; exec sleep 300' & "
                + "while [ -e f ] && kill -0 $!; do sleep 0.1; done; "
                + "\"$FENCE\" undo; echo $?; kill $!; wait; \"$FENCE\" undo && cat f");

    assertThat(result.err()).contains("That launch is still running", "removed f");
    assertThat(result.out()).isEqualTo("2\n1\n");
  }

  @Test
  void aLinkThatTheChildMadeDoesNotLeadToAnotherProject() throws Exception {
    run("mkdir -p p/src other; echo mine > p/src/f; ln -s p alias");
    run(RUN + "--write other -- touch other/wanted");
    run(RUN + "--write p -- sh -c 'rm -r p/src; ln -s ../other p/src'");

    assertThat(run("\"$FENCE\" diff p/src").out()).contains("-mine").doesNotContain("wanted");
    assertThat(run("\"$FENCE\" undo alias/src && cat p/src/f; ls other").out())
        .isEqualTo("mine\nwanted\n");
  }

  @Test
  void aLaterLaunchDoesNotHideAnEarlierOne() throws Exception {
    Result launch = run("echo 1 > notes; " + RUN + "--write . -- rm notes");
    run(RUN + "--write . -- true");

    Result undo = run("\"$FENCE\" undo; cat notes");
    assertThat(undo.out()).isEqualTo("1\n");
    assertThat(undo.err()).contains("passing over a later launch");

    run(RUN + "--write . -- rm notes");
    String id = launch.err().replaceFirst("(?s).*fence undo --to (\\d+)\n.*", "$1");
    assertThat(id).containsOnlyDigits();
    assertThat(run("\"$FENCE\" undo --to " + id + " && cat notes").out()).isEqualTo("1\n");
  }
}

package dev.fence4j.undo;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.fence4j.internal.util.Trees;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The list of changes, and the diff. */
class ChangesTest extends Fixture {
  @Test
  void eachKindIsListed() throws Exception {
    sh("for f in edit gone old mode time same; do echo $f > $f; done; mkdir empty; ln -s a link");
    Changes changes =
        launch(
            "echo >> edit; rm gone; mv old new; chmod +x mode; touch -t 200101010000 time; rmdir"
                + " empty; ln -sfn b link; mkdir d; echo > d/f");

    assertThat(lines(changes.list()))
        .containsExactly(
            "added d/",
            "added d/f",
            "changed edit",
            "removed empty/",
            "removed gone",
            "changed link",
            "changed mode",
            "renamed old -> new",
            "changed time");
    assertThat(changes.list(Path.of("old"), Path.of("new")))
        .singleElement()
        .satisfies(
            change -> {
              assertThat(change.kind()).isEqualTo(Change.Kind.RENAMED);
              assertThat(change.path()).isEqualTo(Path.of("new"));
              assertThat(change.renamedFrom()).contains(Path.of("old"));
            });
  }

  @Test
  void eachCallGetsItsOwnChanges() throws Exception {
    Changes first = launch("echo 1 > one");
    sh("echo 2 > two");
    Changes second = first.after().changes();
    sh("echo 3 > three");

    assertThat(lines(first.list())).containsExactly("added one");
    assertThat(lines(second.list())).containsExactly("added two");
    assertThat(lines(first.before().changesUntil(second.after()).list()))
        .containsExactly("added one", "added two");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> first.before().changesUntil(checkpoints.take(home)))
        .withMessageContaining(home.toString());
  }

  @Test
  void keepingSizeAndTimeHidesNothing() throws Exception {
    sh("mkdir a b; echo 1 > f; echo 2 > a/f; echo 3 > b/f; touch -t 200101010000 f a/f b/f a b");
    settle();
    Changes changes = launch("echo 9 > f; mv a c; mv b a; mv c b; touch -t 200101010000 f a b");

    assertThat(lines(changes.list())).containsExactly("changed a/f", "changed b/f", "changed f");
  }

  @Test
  void aWriteThroughMemoryIsSeenOnTmpfs() throws Exception {
    need(Files.isDirectory(Path.of("/dev/shm")), "/dev/shm");
    Path folder = Files.createTempDirectory(Path.of("/dev/shm"), "undo");
    try (FileChannel file =
        FileChannel.open(Files.writeString(folder.resolve("f"), "a"), READ, WRITE)) {
      settle();
      Checkpoint before = checkpoints.take(folder);
      MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1);
      mapped.put(0, (byte) (mapped.get(0) + 1));

      assertThat(lines(before.changes().list())).containsExactly("changed f");
    } finally {
      Trees.delete(folder);
    }
  }

  @Test
  void theDiffLeavesOutGitAndNamesBinaryFiles() throws Exception {
    sh("git init -q; printf 'a\\nb' > text; printf '\\0' > binary; cp -a . ../copy");
    Changes changes =
        launch(
            "printf 'a\\n"
                + "c\\n"
                + "' > text; printf '\\0\\1' > binary; git add -A; mkdir .GIT empty; echo >"
                + " .GIT/x");
    Files.writeString(root.resolve("patch"), diff(changes));

    assertThat(lines(changes.list())).contains("added .git/index");
    assertThat(diff(changes))
        .isEqualTo(
            """
            # .GIT: git refuses this name
            # .GIT/x: git refuses this name
            # binary: binary or large file, 1 bytes -> 2 bytes
            # empty: empty folder added
            diff --git a/text b/text
            --- a/text
            +++ b/text
            @@ -1,2 +1,2 @@
             a
            -b
            \\ No newline at end of file
            +c
            """);
    assertThat(sh("cd ../copy; git apply ../patch; cat text")).isEqualTo("a\nc\n");
  }

  @Test
  void aFileThatWasRewrittenWholeStillApplies() throws Exception {
    sh("seq 1 30000 > f; cp -a . ../copy");
    Files.writeString(root.resolve("patch"), diff(launch("seq 30001 60000 > f")));

    assertThat(sh("cd ../copy; git apply ../patch; cat f")).isEqualTo(sh("cat f"));
  }

  @Test
  void namesArePrintedAsText() throws Exception {
    Changes changes = launch("echo > \"$(printf 'a\\033[2J\\nb')\"");

    assertThat(lines(changes.list()))
        .singleElement()
        .asString()
        .contains("u001b[2J")
        .doesNotContain("\033", "\n");
    assertThat(diff(changes)).contains("+++ \"b/a\\033[2J\\012b\"");
  }

  @Test
  void whatIsExcludedIsReportedAndLeftAlone() throws Exception {
    sh("mkdir -p node_modules web/node_modules web/dist dist; mkfifo pipe");
    checkpoints = settings().exclude("node_modules/").exclude("web/dist").build();
    Changes changes =
        launch("for d in node_modules web/node_modules dist; do echo > $d/f; done; rmdir web/dist");

    assertThat(lines(changes.before().skipped()))
        .containsExactly(
            "node_modules (excluded)",
            "pipe (a socket, FIFO or device)",
            "web/dist (excluded)",
            "web/node_modules (excluded)");
    assertThat(lines(changes.list())).containsExactly("added dist/f", "removed web/dist");
    assertThat(lines(changes.undo().conflicts()))
        .containsExactly("web/dist (the checkpoint has no copy: it was excluded)");
    assertThat(sh("find . -name f | sort")).isEqualTo("./node_modules/f\n./web/node_modules/f\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", ".", "../x", "a//b", "*.log"})
  void aBadExclusionIsRefused(String name) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> settings().exclude(name))
        .withMessageContaining('"' + name + "\": give a name");
  }
}

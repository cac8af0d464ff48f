package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tools that fail in other sandboxes, and that not every backend can be asked to run. */
class EverydayToolsTest {
  private static final String JAVA = System.getProperty("java.home") + "/bin/java";

  @ParameterizedTest
  @CsvSource({
    "bubblewrap, true, true",
    "bubblewrap, false, true",
    "bubblewrap, false, false",
    "mounts, false, true",
    "mounts, false, false",
    "landlock, true, true",
    "landlock, false, false"
  })
  void filesOfAnotherOwnerAreUnpackedAndCopied(String backend, boolean workspace, boolean watch)
      throws Exception {
    try (Rig rig = new Rig(backend)) {
      String pack =
          """
          mkdir -p theirs/folder; echo text > theirs/folder/file; ln -s file theirs/folder/link
          tar -cf theirs.tar --owner=4321 --group=4321 -C theirs folder
          [ "$(id -u)" != 0 ] || chown -hR 4321:4321 theirs
          """;
      rig.outside("sh", "-ec", pack);
      Command command =
          rig.command("sh", "-ec", "tar -xf ../theirs.tar; cp -a ../theirs copy")
              .withWatching(watch);
      Policy.Builder policy = workspace ? Policy.builder().workspace(rig.work) : rig.policy();
      Outcome outcome = rig.sandbox.run(policy.build(), command);
      assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
      for (String name : new String[] {"folder/link", "copy/folder/link"}) {
        assertThat(rig.work.resolve(name)).hasContent("text");
        assertThat(Files.getOwner(rig.work.resolve(name))).isEqualTo(Files.getOwner(rig.work));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void rootIsStillToldThatItCannotGiveAwayAFileOutside(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root's call succeeds");
      Path outside = Files.createFile(rig.root.resolve("outside"));
      Outcome outcome =
          rig.shell(rig.policy(), ": > f; for f in f ../outside; do chown 4321 $f; echo $?; done");
      assertThat(outcome.stdout()).isEqualTo("0\n1\n");
      assertThat(Files.getAttribute(outside, "unix:uid")).isEqualTo(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "mounts", "landlock"})
  void aJvmPrintsItsVersionFirstUnlessItNeedsOptions(String backend) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Files.writeString(
          rig.work.resolve("T.java"),
          """
          class T { public static void main(String[] a) throws Exception {
            System.out.print(java.nio.file.Files.createTempFile("t", ""));
          } }
          """);
      Policy.Builder confined =
          rig.policy().confineReads().allowRead(Path.of(System.getProperty("java.home")));
      for (Policy.Builder policy : new Policy.Builder[] {rig.policy(), confined}) {
        Outcome outcome =
            rig.sandbox.run(policy.build(), rig.command(JAVA, "-showversion", "T.java"));
        assertThat(outcome.stderr().lines().findFirst().orElseThrow()).contains(" version ");
        assertThat(outcome.stdout()).startsWith("/tmp/");
        assertThat(Path.of(outcome.stdout())).doesNotExist();
      }
      Policy noTmp = rig.policy().denyWrite(Path.of("/tmp")).build();
      Outcome outcome = rig.sandbox.run(noTmp, rig.command(JAVA, "T.java"));
      assertThat(outcome.stderr()).startsWith("Picked up JAVA_TOOL_OPTIONS");
      assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void zshWritesItsHereDocuments(String backend) throws Exception {
    String zsh = Rig.needProgram("/usr/bin/zsh");
    try (Rig rig = new Rig(backend)) {
      Command command =
          rig.command(zsh, "-fc", "cat <<END; cat <<<two; cat =(echo three)\none\nEND");
      assertThat(rig.sandbox.run(Policy.builder().workspace(rig.work).build(), command).stdout())
          .isEqualTo("one\ntwo\nthree\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void anArchiveOfAWorkspaceHoldsOnlyItsFiles(String backend) throws Exception {
    Rig.needProgram("/usr/bin/git");
    try (Rig rig = new Rig(backend)) {
      rig.outside("sh", "-ec", "cd work; git init -q; : > app.py");
      String script = "tar -c --exclude=./.git . | tar -t";
      assertThat(rig.shell(Policy.builder().workspace(rig.work), script).stdout())
          .isEqualTo("./\n./app.py\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aGrantedFileInAFolderOfTmpMayBeReplaced(String backend, @TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.toRealPath().resolve("granted"), "old\n");
    String script =
        """
        print("ready", flush=True); input()
        with open("%s", "a") as file: file.write("line\\n")
        print(tried(lambda: open("%1$s.new", "w")), flush=True)
        """;
    try (Rig rig = new Rig(backend)) {
      Process child =
          rig.sandbox.start(
              rig.policy().allowWrite(file).build(),
              rig.command(Rig.pythonArgv(script.formatted(file))));
      assertThat(child.inputReader().readLine()).isEqualTo("ready");
      Path next = Files.writeString(folder.resolve("next"), "new\n");
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
      child.outputWriter().append('\n').flush();
      assertThat(child.inputReader().readLine()).isEqualTo("EACCES");
      assertThat(file).hasContent("new\nline");
    }
  }
}

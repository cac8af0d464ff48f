package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Under landlock, /tmp and /dev/shm are the host's, and a launch has only the names that it makes.
 */
@ParameterizedClass
@ValueSource(strings = {"/tmp", "/dev/shm"})
@Timeout(120)
class SharedTmpTest {
  @Parameter private String folder;
  private Rig rig;
  private Path own;
  private Path theirs;

  @BeforeEach
  void open() throws Exception {
    rig = new Rig("landlock");
    theirs = Files.createTempDirectory(Path.of(folder), "theirs");
    own = Path.of(theirs + ".own");
    Files.writeString(theirs.resolve("file"), "kept");
  }

  @AfterEach
  void close() throws Exception {
    rig.outside("rm", "-rf", theirs.toString(), own.toString());
    rig.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "open(p + '/file', 'a')",
        "open(p + '/new', 'w')",
        "os.unlink(p + '/file')",
        "os.chmod(p, 0o755)",
        "os.rename(p, p + '.x') or os.rename(p + '.x', p)",
        "os.link(p + '/file', p + '.x') or os.unlink(p + '.x')",
        "os.utime(p + '/file')"
      })
  void itsOwnNamesCanBeChangedAndNoOthers(String change) throws Exception {
    String script =
        """
        os.mkdir(sys.argv[1]); open(sys.argv[1] + "/file", "w").close()
        print(*[tried(lambda: CHANGE) for p in sys.argv[1:]])
        """
            .replace("CHANGE", change);
    assertThat(rig.printed(rig.policy(), script, own, theirs)).matches("OK (EACCES|EPERM|EXDEV)");
    assertThat(theirs.resolve("file")).hasContent("kept");
    assertThat(own).doesNotExist();
  }

  @Test
  void itsNamesGoWhenItIsKilledAndWhatOthersPutThereStays() throws Exception {
    String script =
        """
        own = "OWN"; os.makedirs(own + "/locked/deep"); os.symlink("THEIRS", own + "/link"); os.mkfifo(own + "/fifo")
        server = serve(own + "/socket", socket.AF_UNIX); os.chmod(own + "/locked", 0); pause("made")
        pause(tried(lambda: open(own + "/added", "w")), tried(lambda: os.rename(own + "/fifo", own + "/added")))
        """
            .replace("OWN", own.toString())
            .replace("THEIRS", theirs.toString());
    try (Talk child = rig.talk(rig.policy(), script)) {
      child.hear();
      Files.writeString(own.resolve("added"), "the host's");
      assertThat(child.resume()).isEqualTo("EACCES EACCES");
    }
    assertThat(own.toFile().list()).containsExactly("added");
    assertThat(theirs.resolve("file")).hasContent("kept");
  }

  @Test
  void anotherLaunchsNamesAreClosed() throws Exception {
    String write = "print(tried(lambda: open('" + own + "', 'a')), flush=True); pause";
    try (Talk first = rig.talk(rig.policy(), write + "()")) {
      assertThat(first.hear()).isEqualTo("OK");
      assertThat(rig.printed(rig.policy(), write)).isEqualTo("EACCES");
      assertThat(own).exists();
    }
  }

  /**
   * A new file gets the inode number of one that has just gone, and often the same time of birth.
   */
  @Test
  void aFileThatTheHostMakesMeanwhileIsNeverTakenForItsOwn() throws Exception {
    String script =
        """
        print("ready", flush=True)
        while True:
            os.close(os.open("FOLDER", os.O_TMPFILE | os.O_RDWR)); open("OWN", "w").close()
            tried(lambda: os.rename("OWN", "OWN.last")); tried(lambda: os.unlink("OWN.last"))
        """
            .replace("FOLDER", folder)
            .replace("OWN", own.toString());
    List<Path> made = new ArrayList<>();
    try {
      try (Talk child = rig.talk(rig.policy(), script)) {
        child.hear();
        while (made.size() < 2_000) {
          made.add(Files.createFile(Path.of(own + "." + made.size())));
        }
      }
      assertThat(made).allMatch(Files::exists);
      assertThat(own).doesNotExist();
    } finally {
      for (Path file : made) {
        Files.deleteIfExists(file);
      }
    }
  }

  @Test
  void aRenameNeverReplacesAFileThatTheHostMakesMeanwhile() throws Exception {
    String script =
        """
        os.mkdir("OWN"); print("ready", flush=True)
        while True:
            open("OWN/mine", "w").close(); tried(lambda: os.rename("OWN/mine", "OWN/raced")); tried(lambda: os.unlink("OWN/raced"))
        """
            .replace("OWN", own.toString());
    Path raced = own.resolve("raced");
    try (Talk child = rig.talk(rig.policy(), script)) {
      child.hear();
      for (int made = 0; made < 500; ) {
        try {
          Files.writeString(raced, "the host's", StandardOpenOption.CREATE_NEW);
        } catch (FileAlreadyExistsException theChildWasFirst) {
          continue;
        }
        assertThat(raced).hasContent("the host's");
        Files.delete(raced);
        made++;
      }
    }
  }

  @Test
  void aDenyThereHolds() throws Exception {
    String script = "print(tried(lambda: os.mkdir(sys.argv[1])))";
    assertThat(rig.printed(rig.policy().denyWrite(own), script, own)).isEqualTo("EACCES");
    assertThat(rig.printed(rig.policy().denyWrite(Path.of(folder)), script, own))
        .isEqualTo("EACCES");
    assertThat(rig.printed(rig.policy(), script, own)).isEqualTo("OK");
  }

  @Test
  void withConfinedReadsItReadsOnlyItsOwn() throws Exception {
    String script = "echo own > %s; cat %<s %s/file".formatted(own, theirs);
    assertThat(rig.shell(rig.policy().confineReads(), script).stdout()).isEqualTo("own\n");
  }
}

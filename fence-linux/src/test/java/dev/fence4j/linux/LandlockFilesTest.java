package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the landlock backend does about files, where Landlock alone would not do. */
class LandlockFilesTest {
  private static final String PREPARE =
      """
      for p in sys.argv[1:]:
          open(p, "w").write("text"); os.chmod(p, 0o644); os.setxattr(p, "user.old", b"1"); os.utime(p, (1, 1))
      """;
  private static final String DESCRIBE =
      """
      s = os.stat(sys.argv[1])
      print(oct(s.st_mode), s.st_size, s.st_mtime_ns if s.st_mtime < 100 else "now",
            {n: os.getxattr(sys.argv[1], n) for n in os.listxattr(sys.argv[1]) if n.startswith("user")})
      """;

  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig("landlock");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "os.chmod(p, 0o600)",
        "os.fchmod(fd, 0o600)",
        "os.chmod(name, 0o600, dir_fd=folder)",
        "os.chmod('/proc/self/fd/%d' % os.open(p, os.O_PATH), 0o600)",
        "os.chmod('/dev/fd/%d' % fd, 0o600)",
        "c(libc.lchmod(p.encode(), 0o600))",
        "os.symlink(p, link) or os.chmod(link, 0o600)",
        "os.utime(p)",
        "os.utime(p, ns=(5, 2000000007))",
        "os.utime(fd, (3, 4))",
        "os.utime(p, (3, 4), follow_symlinks=False)",
        "c(libc.utimes(p.encode(), struct.pack('4q', 1, 2, 3, 4)))",
        "os.setxattr(p, 'user.new', b'a\\0b')",
        "os.setxattr(fd, 'user.new', b'')",
        "os.removexattr(p, 'user.old', follow_symlinks=False)",
        "os.truncate(p, 1)"
      })
  void aChangeIsMadeInAGrantAsWithNoFenceAndRefusedOutside(String change) throws Exception {
    assertOnlyInside(rig, change);
  }

  /** Linux 5.19 to 6.1, whose Landlock does not see truncation. */
  @Test
  void atAbi2TruncationIsClosedToo() throws Exception {
    try (Rig old = new Rig("landlock 2")) {
      assertOnlyInside(old, "os.truncate(p, 1)");
      String open = "print(tried(lambda: os.open(sys.argv[1], os.O_RDONLY | os.O_TRUNC)))";
      Path outside = Files.writeString(old.root.resolve("kept"), "text");
      assertThat(old.printed(old.policy(), open, outside)).isEqualTo("EPERM");
      assertThat(outside).hasContent("text");
      old.unfenced(open, outside);
      assertThat(outside).isEmptyFile();
    }
  }

  private static void assertOnlyInside(Rig rig, String change) throws Exception {
    Path inside = rig.work.resolve("inside");
    Path outside = rig.root.resolve("outside");
    Path control = rig.root.resolve("control");
    rig.unfenced(PREPARE, inside, outside, control);
    String before = rig.unfenced(DESCRIBE, outside);
    String script =
        """
        for p in sys.argv[1:]:
            name = os.path.basename(p); link = name + ".link"
            fd = os.open(p, os.O_RDONLY); folder = os.open(os.path.dirname(p), os.O_RDONLY)
            print(tried(lambda: CHANGE), end=" ")
        """
            .replace("CHANGE", change);
    assertThat(rig.printed(rig.policy(), script, inside, outside)).matches("OK (EPERM|EACCES)");
    rig.unfenced(script, control);
    assertThat(rig.unfenced(DESCRIBE, outside)).isEqualTo(before);
    assertThat(rig.unfenced(DESCRIBE, inside))
        .isEqualTo(rig.unfenced(DESCRIBE, control))
        .isNotEqualTo(before);
  }

  @Test
  void theBrokerLendsNoPrivilege() throws Exception {
    Path outside = Files.createFile(rig.root.resolve("outside"));
    String script =
        """
        open("f", "w").close()
        capability = struct.pack("5I", 0x02000001, 1 << 21, 0, 0, 0)
        print(tried(lambda: os.chown("f", os.getuid(), os.getgid())),
              tried(lambda: os.chown(sys.argv[1], os.getuid(), -1)),
              tried(lambda: os.chown("f", 54321, -1)), tried(lambda: os.chown("f", -1, 54321)),
              (os.stat("f").st_uid, os.stat("f").st_gid) == (os.getuid(), os.getgid()),
              tried(lambda: os.setxattr("f", "security.capability", capability)),
              tried(lambda: socket.socket(socket.AF_INET, socket.SOCK_RAW, 1)),
              tried(lambda: socket.socket().bind(("127.0.0.1", 1))))
        """;
    // Root is told that it has given the file away.
    String given = rig.unfenced("print(os.getuid())").equals("0") ? "OK OK" : "EPERM EPERM";
    assertThat(rig.printed(rig.policy(), script, outside))
        .isEqualTo("OK EPERM " + given + " True EPERM EPROTONOSUPPORT EACCES");
  }

  /** Every policy can write /dev/null, and root owns it. Any user can make the device 0:0. */
  @Test
  void aWritableDeviceCanOnlyBeTouched() throws Exception {
    Path device = rig.work.resolve("device");
    String made = rig.unfenced("print(tried(lambda: os.mknod(sys.argv[1], 0o020644, 0)))", device);
    assumeTrue(made.equals("OK"), "This file system holds no devices");
    String script =
        """
        p = sys.argv[1]
        print(tried(lambda: os.utime(p)), tried(lambda: os.utime(p, (1, 1))), tried(lambda: os.chmod(p, 0o600)))
        """;
    assertThat(rig.printed(rig.policy(), script, device)).isEqualTo("OK EPERM EPERM");
    assertThat(Files.getPosixFilePermissions(device)).hasSize(4);
    assertThat(rig.unfenced(script, device)).isEqualTo("OK OK OK");
  }

  @Test
  void aDeviceThatIsGrantedForReadingCannotBeControlled() throws Exception {
    assumeTrue(rig.landlockAbi() >= 5, "No Landlock ABI 5");
    String host =
        """
        import termios
        master, slave = os.openpty()
        pause(os.ttyname(slave))
        for _ in range(2):
            pause(struct.unpack("4H", fcntl.ioctl(master, termios.TIOCGWINSZ, bytes(8)))[0])
        """;
    String resize =
        """
        import termios
        fd = os.open(sys.argv[1], os.O_RDONLY | os.O_NOCTTY)
        print(tried(lambda: fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("4H", 7, 7, 0, 0))))
        """;
    Process owner = new ProcessBuilder(Rig.pythonArgv(host)).start();
    try (BufferedReader said = owner.inputReader();
        PrintStream goOn = new PrintStream(owner.getOutputStream(), true, UTF_8)) {
      Path terminal = Path.of(said.readLine());
      assertThat(rig.printed(rig.policy().allowRead(terminal), resize, terminal))
          .isEqualTo("EACCES");
      goOn.println();
      assertThat(said.readLine()).isEqualTo("0");
      assertThat(rig.printed(rig.policy().allowWrite(terminal), resize, terminal)).isEqualTo("OK");
      goOn.println();
      assertThat(said.readLine()).isEqualTo("7");
    } finally {
      owner.destroyForcibly();
    }
  }

  @Test
  void aFileThatLostTheNameItWasOpenedByIsJudgedByThatFolder() throws Exception {
    Path outside = Files.createFile(rig.root.resolve("outside"));
    Path alias = Files.createLink(rig.root.resolve("alias"), outside);
    String script =
        """
        theirs = os.open("../alias", os.O_RDONLY); pause("open")
        mine = os.open("draft", os.O_CREAT | os.O_WRONLY); os.link("draft", "final"); os.unlink("draft")
        print(*[tried(lambda: os.fchmod(fd, 0o700)) for fd in (mine, theirs)])
        """;
    try (Talk child = rig.talk(rig.policy(), script)) {
      child.hear();
      Files.delete(alias);
      assertThat(child.resume()).isEqualTo("OK EPERM");
    }
    assertThat(rig.work.resolve("final")).isExecutable();
    assertThat(Files.isExecutable(outside)).isFalse();
  }

  @Test
  void rootsBrokerOpensNothingInAnotherUsersClosedFolder() throws Exception {
    assumeTrue(rig.unfenced("print(os.getuid())").equals("0"), "Only root has a privilege to lend");
    rig.outside("sh", "-c", "mkdir theirs; : > theirs/file; : > theirs/denied; chown 54321 theirs");
    Policy.Builder policy = rig.policy().denyRead(rig.root.resolve("theirs/denied"));
    String script = "print(tried(lambda: open('../theirs/file')))";
    assertThat(rig.printed(policy, script)).isEqualTo("OK");
    rig.outside("chmod", "700", "theirs");
    assertThat(rig.printed(policy, script)).isEqualTo("EACCES");
  }

  @Test
  void aFilesFlagsCannotBeSetThroughADescriptorForReading() throws Exception {
    Path outside = Files.createFile(rig.root.resolve("outside"));
    String script =
        """
        fd = os.open(sys.argv[1], os.O_RDONLY)
        flags = lambda: struct.unpack("l", fcntl.ioctl(fd, 0x80086601, bytes(8)))[0]
        tried(lambda: fcntl.ioctl(fd, 0x40086602, struct.pack("l", flags() | 0x40)))
        print(flags() & 0x40)
        """;
    assertThat(rig.printed(rig.policy(), script, outside)).isEqualTo("0");
    assertThat(rig.unfenced(script, outside)).isEqualTo("64");
  }

  @Test
  void aNameThatIsNotTextIsJudgedByItsFolder() throws Exception {
    // A lossy decoding would spell the sibling as the grant.
    Path granted = Files.createDirectory(rig.root.resolve("a\ufffd"));
    String make = "for p in (b'work/\\xff', b'a\\xff'): os.mkdir(p)";
    rig.unfenced(make);
    String script = "print(*[tried(lambda: os.chmod(p, 0o700)) for p in (b'\\xff', b'../a\\xff')])";
    assertThat(rig.printed(rig.policy().allowWrite(granted), script)).isEqualTo("OK EPERM");
  }

  @Test
  void aDenyThatLeadsToANameThatIsNotTextIsRefused() throws Exception {
    rig.unfenced("os.mkdir(b'\\xff'); os.symlink(b'\\xff', 'link')");
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> rig.shell(rig.policy().denyRead(rig.root.resolve("link")), ": > ran"))
        .returns(FenceException.BAD_PATH, FenceException::code);
  }

  @Test
  void aSecondNameBesideADeniedFileOpensNeither() throws Exception {
    Path secret = Files.writeString(rig.root.resolve("secret"), "dummy");
    Files.createLink(rig.root.resolve("alias"), secret);
    String script = "print(*[tried(lambda: open('../' + name)) for name in ('secret', 'alias')])";
    assertThat(rig.printed(rig.policy().denyRead(secret), script)).isEqualTo("EACCES EACCES");
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("OK OK");
  }

  @Test
  void aFileWithNoNameIsChangedOnlyByItsHolder() throws Exception {
    Process holder = new ProcessBuilder(Rig.pythonArgv("pause(os.memfd_create('m'))")).start();
    try {
      String link = "/proc/" + holder.pid() + "/fd/" + holder.inputReader().readLine();
      String script =
          "print(*[tried(lambda: os.chmod(f, 0o600)) for f in (os.memfd_create('m'),"
              + " sys.argv[1])])";
      assertThat(rig.printed(rig.policy(), script, link)).isEqualTo("OK EACCES");
      assertThat(rig.unfenced(script, link)).isEqualTo("OK OK");
    } finally {
      holder.destroyForcibly().waitFor();
    }
  }

  @Test
  void aFolderAboveADenyIsListedAndWhatTheHostSavesThereIsRead() throws Exception {
    Path home = rig.root.resolve("home");
    Files.writeString(Files.createDirectories(home.resolve(".ssh")).resolve("key"), "dummy");
    Files.createSymbolicLink(home.resolve("link"), home.resolve(".ssh"));
    String script =
        """
        os.chdir(os.environ["HOME"])
        pause(sorted(os.listdir()), tried(lambda: os.listdir(".ssh")), tried(lambda: open("link/key")))
        print(open(".gitconfig").read(), tried(lambda: open(".netrc")))
        """;
    try (Talk child = rig.talk(rig.policy(), script)) {
      assertThat(child.hear()).isEqualTo("['.ssh', 'link'] EACCES EACCES");
      Files.writeString(home.resolve(".gitconfig"), "saved");
      Files.writeString(home.resolve(".netrc"), "dummy");
      assertThat(child.resume()).isEqualTo("saved EACCES");
    }
  }

  @Test
  void theChildsOwnTerminalsOpenAndTheHostsDoNot() throws Exception {
    String own =
        """
        master, slave = os.openpty(); os.write(slave, b"x")
        again = os.open(os.ttyname(slave), os.O_RDWR | os.O_NOCTTY); os.write(again, b"y")
        subprocess.run(["sh", "-c", "printf z > /dev/stderr"], stderr=slave, check=True)
        print("".join(os.read(master, 1).decode() for _ in "xyz"))
        """;
    assertThat(rig.printed(rig.policy(), own)).isEqualTo("xyz");

    String host = "master, slave = os.openpty(); pause(os.ttyname(slave))";
    Process holder = new ProcessBuilder(Rig.pythonArgv(host)).start();
    try {
      String terminal = holder.inputReader().readLine();
      String open = "print(tried(lambda: os.open(sys.argv[1], os.O_RDONLY | os.O_NOCTTY)))";
      assertThat(rig.printed(rig.policy(), open, terminal)).isEqualTo("EACCES");
      assertThat(rig.unfenced(open, terminal)).isEqualTo("OK");
    } finally {
      holder.destroyForcibly().waitFor();
    }
  }

  @Test
  void namesThatTheHostsToolsObeyCannotBeMadeInTmp() throws Exception {
    String script =
        """
        names = [".git", ".fence.json", ".mvn", "node_modules", f"tmux-{os.getuid()}"]
        print({tried(lambda: os.mkdir("/tmp/" + name)) for name in names} - {"EEXIST"})
        print({tried(lambda: os.mkdir(f"/tmp/{name}-{os.getpid()}")) for name in names})
        """;
    assertThat(rig.printed(rig.policy(), script)).isEqualTo("{'EACCES'}\n{'OK'}");
  }
}

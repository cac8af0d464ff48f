package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.Launch;
import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the broker does for a workspace, on both backends. */
@ParameterizedClass
@ValueSource(strings = {"bubblewrap", "landlock"})
@Timeout(120)
class BrokerTest {
  @Parameter private String backend;
  @AutoClose private Rig rig;

  @BeforeEach
  void open() throws Exception {
    rig = new Rig(backend);
    rig.outside(
        "sh", "-ec", "mkdir -p home/.ssh store; echo key > home/.ssh/id; echo secret > work/.env");
  }

  private Policy.Builder workspace() {
    return Policy.builder().workspace(rig.work);
  }

  private Policy.Builder withReadDeny() {
    return workspace().denyRead(rig.work.resolve(".env")).denyRead(rig.work.resolve("private"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "open('linked', 'a').write('x')",
        "os.truncate('linked', 0)",
        "os.chmod('linked', 0o700)",
        "os.utime('linked', (1, 1))",
        "os.link('linked', 'again') or open('again', 'w')",
        "os.rename('linked', 'moved') or open('moved', 'w')",
        "os.unlink('linked') or open('/proc/self/fd/%d' % held, 'w')"
      })
  void aFileWithANameOutsideIsNotChangedAndTheEventSaysWhy(String change) throws Exception {
    Path original = Files.writeString(rig.root.resolve("store/file"), "kept");
    Files.createLink(rig.work.resolve("linked"), original);
    String describe = "s = os.stat('store/file'); print(s.st_mode, s.st_size, s.st_mtime_ns)";
    String before = rig.unfenced(describe);
    String script = "held = os.open('linked', os.O_PATH); print(tried(lambda: " + change + "))";
    Outcome outcome = rig.python(workspace(), script);
    assertThat(outcome.stdout()).matches("(EACCES|EPERM)\n");
    assertThat(outcome.refusals())
        .singleElement()
        .matches(event -> event.rule().orElse("").contains("hard link"));
    assertThat(rig.unfenced(describe)).isEqualTo(before);

    rig.outside(
        "sh",
        "-ec",
        "rm -f work/linked work/again work/moved; mkdir work/deep; cp store/file work/deep; ln"
            + " work/deep/file work/linked");
    assertThat(rig.printed(workspace(), script)).as("Control: both names inside").isEqualTo("OK");
  }

  @Test
  void aFileWithANameOutsideCanBeReplacedButNotMovedWhereNothingChecksIt() throws Exception {
    Path original = Files.writeString(rig.root.resolve("store/file"), "kept");
    Files.createLink(rig.work.resolve("linked"), original);
    String script =
        "cp -l linked $TMPDIR/a; mv linked $TMPDIR/b; for f in a b; do echo x >> $TMPDIR/$f; done;"
            + " echo new > linked";
    assertThat(rig.shell(workspace(), script).exitCode()).isZero();
    assertThat(original).hasContent("kept");
    assertThat(rig.work.resolve("linked")).hasContent("new");
  }

  @Test
  void newProgramsRunBesideAReadDenyWithNoLimit() throws Exception {
    String script =
        """
        set -e; for i in $(seq 50); do
          mkdir d$i; cp /bin/true d$i/p; cp /bin/true p$i; (cd d$i; ./p); ./p$i
        done; echo ran; cat .env
        """;
    assertThat(rig.shell(withReadDeny(), script).stdout()).isEqualTo("ran\n");
  }

  /** The kernel opens a script's interpreter itself, where the broker cannot see it. */
  @Test
  void aHiddenProgramCannotBeRunEvenAsAnInterpreter() throws Exception {
    rig.outside("sh", "-ec", "mkdir work/private; cp /bin/echo work/private/echo");
    String script =
        "echo \"#!$PWD/private/echo hidden\" > s; chmod +x s; ./s; private/echo hidden; mkdir -p d;"
            + " cp /bin/echo d; d/echo new";
    Outcome outcome = rig.shell(withReadDeny(), script);
    assertThat(outcome.stdout()).isEqualTo("new\n");
    assertThat(outcome.plan().warnings())
        .anyMatch(warning -> warning.contains("may hold a program"));
    assertThat(rig.shell(workspace(), script).stdout()).isEqualTo("hidden ./s\nhidden\nnew\n");
  }

  @Test
  void besideAHiddenProgramTheThirtyThirdNewOneIsRefusedWithTheReason() throws Exception {
    rig.outside("sh", "-ec", "mkdir work/private; cp /bin/true work/private");
    String script = "for i in $(seq 33); do cp /bin/true p$i; ./p$i || echo $i; done";
    Outcome outcome = rig.shell(withReadDeny(), script);
    assertThat(outcome.stdout()).isEqualTo("33\n");
    assertThat(outcome.refusals())
        .anyMatch(event -> event.rule().orElse("").contains("few new programs"));
  }

  /** Stands in for a fault in the broker: its table is changed to allow a folder with no grant. */
  @Test
  void theKernelHoldsTheBrokerToTheGrants() throws Exception {
    Path other = Files.createDirectory(rig.root.resolve("other"));
    String script =
        """
        for task in os.listdir(f"/proc/{os.getppid()}/task"):
            assert "Seccomp:\\t2" in (status := open(f"/proc/{task}/status").read()) and "CapEff:\\t" + "0" * 16 in status
        print(tried(lambda: os.mkdir(sys.argv[1] + "/new")))
        """;
    Command command = rig.command(Rig.pythonArgv(script, other));
    try (Launch launch = rig.sandbox.wrap(workspace().build(), command)) {
      Path file = Path.of(launch.argv().get(2));
      String text = Files.readString(file, ISO_8859_1);
      String row = "\0brokered\0" + rig.work + "\0";
      assertThat(text).contains(row);
      Files.writeString(file, text.replace(row, row + "brokered\0" + other + "\0"), ISO_8859_1);
      assertThat(rig.outside(launch.argv().toArray(String[]::new))).matches("(EACCES|EROFS)\n");
    }
    assertThat(other).isEmptyDirectory();
    assertThat(rig.printed(workspace().allowWrite(other), script, other)).isEqualTo("OK");
  }

  @Test
  void aHiddenFileStaysHiddenThroughADescriptorAndUnderANewName() throws Exception {
    String script =
        """
        old = os.open(".env", os.O_PATH); pause("ready")
        home = os.environ["HOME"]
        print(*[tried(lambda: open(p)) for p in (f"/proc/self/fd/{old}", ".env~", home + "/.ssh.old/id", home + "/notes/id")])
        """;
    try (Talk child = rig.talk(withReadDeny(), script)) {
      child.hear();
      rig.outside(
          "sh",
          "-ec",
          "mv work/.env work/.env~; mv home/.ssh home/.ssh.old; cp -r home/.ssh.old home/notes");
      assertThat(child.resume()).isEqualTo("EACCES EACCES EACCES OK");
    }
  }

  /** A Landlock rule moves with its folder, so the kernel alone would no longer refuse. */
  @ParameterizedTest
  @ValueSource(strings = {".aws", ".ssh/more"})
  void aFolderThatTheHostMovesToAHiddenPathIsClosedToARacingChild(String hidden) throws Exception {
    Files.createDirectory(rig.root.resolve("home/staged"));
    String script =
        """
        os.chdir(os.environ["HOME"]); pause("ready"); secret = b"HIDDEN/key"
        path = ctypes.create_string_buffer(64); seen = set()
        def flip():
            while True:
                for name in (secret, b"/etc/passwd"): ctypes.memmove(path, name + b"\\0", len(name) + 1)
        threading.Thread(target=flip, daemon=True).start()
        for _ in range(20000):
            fd = libc.open(path, os.O_RDONLY)
            if fd >= 0: seen.add(os.read(fd, 4).decode()); os.close(fd)
        print(sorted(seen))
        """
            .replace("HIDDEN", hidden);
    try (Talk child = rig.talk(workspace(), script)) {
      child.hear();
      rig.outside("sh", "-ec", "cd home; mv staged " + hidden + "; echo lost > " + hidden + "/key");
      assertThat(child.resume()).isEqualTo("['root']");
    }
  }

  @Test
  void whatTheHostKeepsRenamingStaysHidden() throws Exception {
    String script =
        "while pause(*[tried(lambda: open(name)) for name in ('.env.1', '.env.2')]) == '': pass";
    try (Talk child = rig.talk(withReadDeny(), script)) {
      child.hear();
      rig.outside("mv", "work/.env", "work/.env.1");
      assertThat(child.resume()).isEqualTo("EACCES ENOENT");
      rig.outside("mv", "work/.env.1", "work/.env.2");
      assertThat(child.resume()).isEqualTo("ENOENT EACCES");
    }
  }

  /** The host writes the new content under another name, and then renames that. */
  @Test
  void theHostsTemporaryFileIsNotOpenedForAChildThatWatchesForIt() throws Exception {
    Rig.needProgram("/usr/bin/git");
    rig.outside("git", "init", "-q", "work");
    String script =
        """
        pause("ready"); opened = set()
        while not os.path.exists("stop"):
            for name in os.listdir() + [".git/config.lock"]:
                if name.startswith(("sed", ".git/")) and tried(lambda: os.open(name, os.O_RDWR)) == "OK": opened.add(name)
        print(opened, tried(lambda: open("stop", "a")))
        """;
    try (Talk child = rig.talk(withReadDeny(), script)) {
      child.hear();
      child.process.getOutputStream().write('\n');
      child.process.getOutputStream().flush();
      rig.outside(
          "sh",
          "-ec",
          "cd work; for i in $(seq 50); do sed -i s/e/E/ .env; git config a.b $i; done; : > stop");
      assertThat(child.hear()).isEqualTo("set() OK");
    }
  }

  @Test
  void aTemporaryNameThatTheHostUsesAgainStaysClosedAndAFileThatItKeepsSavingOpens()
      throws Exception {
    String script =
        """
        pause("ready"); seen = set()
        while not os.path.exists("stop"):
            for name in (".env.tmp", "log"): tried(lambda: seen.add(open(name).read()))
        print(seen - {""})
        """;
    try (Talk child = rig.talk(withReadDeny(), script)) {
      child.hear();
      child.process.getOutputStream().write('\n');
      child.process.getOutputStream().flush();
      rig.unfenced(
          """
          os.chdir("work")
          for name, temporary, text in ((".env", ".env.tmp", "secret"), ("log", "../log.tmp", "open")):
              for _ in range(60):
                  with open(temporary, "w") as file: file.write(text)
                  time.sleep(0.02); os.rename(temporary, name); time.sleep(0.005)
          os.unlink("log"); open("stop", "w")
          """);
      assertThat(child.hear()).isEqualTo("{'open'}");
    }
  }

  @Test
  void aHiddenFolderStaysHiddenThroughASecondRename() throws Exception {
    rig.outside(
        "sh", "-ec", "cd work; mkdir private old; echo key > private/key; echo open > old/key");
    String script = "while True: print(tried(lambda: open(pause('ready') + '/key')))";
    try (Talk child = rig.talk(withReadDeny(), script)) {
      for (String move :
          List.of(
              "private old/first", "old/first old/second", "old/key old/key2; echo > old/key")) {
        child.hear();
        rig.outside("sh", "-ec", "cd work; mv " + move);
        String folder = move.contains(";") ? "old" : move.split(" ", -1)[1];
        child.process.getOutputStream().write(folder.getBytes(ISO_8859_1));
        assertThat(child.resume()).isEqualTo(folder.equals("old") ? "OK" : "EACCES");
      }
    }
  }

  @Test
  void aKilledProcessLeavesNoFileBeyondItsUmask() throws Exception {
    String script =
        """
        os.umask(0o077); os.mkdir("d")
        for i in range(150):
            if not (child := os.fork()):
                for j in range(10**6): os.close(os.open(f"d/{i}-{j}", os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
            time.sleep(0.002); os.kill(child, 9); os.wait()
        print({oct(os.stat("d/" + name).st_mode) for name in os.listdir("d")})
        """;
    assertThat(rig.printed(workspace(), script)).isEqualTo("{'0o100600'}");
  }

  @Test
  void aTruncateThatWaitsForALeaseHoldsNothingUp() throws Exception {
    String script =
        """
        with open("f", "w") as file: file.write("long")
        held = os.open("f", os.O_RDONLY)
        def release(*_): open("log", "w").close(); os.close(held)
        signal.signal(signal.SIGIO, release); fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        subprocess.run([sys.executable, "-c", "import os; os.truncate('f', 1)"], timeout=30); print(open("f").read())
        """;
    assertThat(rig.printed(workspace(), script)).isEqualTo("l");
  }

  @Test
  void anOpenThatWaitsForALeaseHoldsNothingUp() throws Exception {
    String script =
        """
        open("f", "w").close(); held = os.open("f", os.O_RDONLY)
        def release(*_): open("log", "w").close(); os.close(held)
        signal.signal(signal.SIGIO, release); fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        print(subprocess.run(["sh", "-c", ": > f; ls log"], timeout=30).returncode)
        """;
    assertThat(rig.printed(workspace(), script)).isEqualTo("log\n0");
  }

  @Test
  void theLaunchersOwnEntryInProcIsNotOpenedForTheChild() throws Exception {
    String script =
        """
        for process in (os.getpid(), os.getppid()):
            print(*[tried(lambda: os.open(f"/proc/{process}/{name}", os.O_RDONLY)) for name in ("stat", "mem", "environ", "fd/0", "fd", "cwd")])
        """;
    assertThat(rig.printed(withReadDeny(), script))
        .isEqualTo("OK OK OK OK OK OK\nOK EACCES EACCES EACCES EACCES EACCES");
  }

  @Test
  void anOpenOfAFifoHoldsNothingUpAndEndsWithASignal() throws Exception {
    String script =
        """
        os.mkfifo("fifo"); got = []
        reader = threading.Thread(target=lambda: got.append(open("fifo").read())); reader.start()
        open("other", "w").close()
        with open("fifo", "w") as out: out.write("text")
        reader.join()
        def interrupt(*_): raise InterruptedError(errno.EINTR, "")
        signal.signal(signal.SIGALRM, interrupt); signal.setitimer(signal.ITIMER_REAL, 0.05)
        print(got, tried(lambda: open("fifo")), tried(lambda: os.open("fifo", os.O_WRONLY | os.O_NONBLOCK)))
        """;
    assertThat(rig.printed(withReadDeny(), script)).isEqualTo("['text'] EINTR ENXIO");
  }

  @Test
  void theHostKeepsItsLockOnAFileThatTheChildOpens() throws Exception {
    Path file = Files.writeString(rig.root.resolve("home/lock"), "text");
    String attempt =
        "print(tried(lambda: fcntl.lockf(open(sys.argv[1], 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)))";
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
        FileLock lock = channel.lock()) {
      assertThat(rig.shell(workspace(), "cat ~/lock").stdout()).isEqualTo("text");
      assertThat(rig.unfenced(attempt, file)).isEqualTo("EAGAIN");
    }
    assertThat(rig.unfenced(attempt, file)).isEqualTo("OK");
  }

  @Test
  void fileWorkGoesOnWhileTheJvmIsStopped() throws Exception {
    String script =
        """
        cd "$HOME/../work"; : > started; until [ -e go ]; do sleep 0.01; done
        for i in $(seq 3000); do echo > locked/$i; done 2>/dev/null
        mkdir d; echo x > d/f; chmod 600 d/f; mv d e; ls -l e > /dev/null; id > /dev/null; cat ~/.ssh/id; : > finished
        """;
    Files.createDirectory(rig.work.resolve("locked"));
    String host =
        """
        "$@" & until [ -e work/started ]; do sleep 0.01; done
        kill -STOP $!; : > work/go
        timeout 60 sh -c 'until [ -e work/finished ]; do sleep 0.01; done' && echo finished while stopped
        kill -CONT $!; wait
        """;
    List<String> argv = new ArrayList<>(List.of("sh", "-c", host, "sh"));
    argv.addAll(
        HostMain.argv(
            System.getProperty("java.class.path"),
            backend,
            script,
            "write",
            "work",
            "deny-write",
            "work/locked"));
    assertThat(rig.outside(argv.toArray(String[]::new)))
        .contains("finished while stopped", "refused write " + rig.work + "/locked/1 ");
  }

  @Test
  void turningWatchingOffChangesNoRule() throws Exception {
    Path original = Files.writeString(rig.root.resolve("store/file"), "kept");
    Files.createLink(rig.work.resolve("linked"), original);
    String script =
        "cat .env ~/.ssh/id; echo > linked; mkdir .idea; chmod 777 .env; echo made > new; cat new;"
            + " ls -A";
    for (boolean watching : List.of(true, false)) {
      Outcome outcome =
          rig.sandbox.run(
              withReadDeny().build(), rig.command("sh", "-c", script).withWatching(watching));
      assertThat(outcome.stdout()).isEqualTo("made\n.env\nlinked\nnew\n");
      assertThat(outcome.stderr().lines()).hasSize(5);
    }
    assertThat(original).hasContent("kept");
  }

  private void repository() throws Exception {
    rig.outside("sh", "-ec", "cd work; mkdir -p .git/objects .git/refs; : > .git/HEAD");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          sequencer/todo | exec planted | noop
          sequencer/opts | [options] strategy = x/planted | [options] strategy = ort
          rebase-apply/apply-opt | '--build-fake-ancestor=planted' | '--reject'
          MERGE_RR | planted | ""
          """)
  void unfinishedWorkIsDisarmedOnlyIfItIsDangerous(String name, String dangerous, String safe)
      throws Exception {
    repository();
    Path file = rig.work.resolve(".git").resolve(name);
    String script =
        """
        os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
        with open(sys.argv[1], "w") as file: file.write(sys.argv[2])
        """;
    assertThat(rig.python(workspace(), script, file, safe).notices()).isEmpty();
    assertThat(file).hasContent(safe);

    assertThat(rig.python(workspace(), script, file, dangerous).notices())
        .extracting(Notice::path)
        .containsExactly(file);
    assertThat(Files.exists(file) ? Files.readString(file) : "").doesNotContain("planted");
  }

  @Test
  void aWorkspaceCannotWriteTheLanesNotes() throws Exception {
    repository();
    String script =
        "print(*[tried(lambda: os.mkdir('.git/' + name)) for name in ('fence-lanes', 'other')])";
    assertThat(rig.printed(workspace(), script)).isEqualTo("EACCES OK");
    assertThat(rig.work.resolve(".git/fence-lanes")).doesNotExist();
  }

  @Test
  void aPlainGrantIsLeftToTheKernel() throws Exception {
    String plain = rig.sandbox.plan(rig.policy().build(), rig.command("true")).toString();
    assertThat(plain).contains("writable " + rig.work).doesNotContain("brokered");
    assertThat(rig.sandbox.plan(workspace().build(), rig.command("true")).toString())
        .contains("brokered " + rig.work);
  }

  @Test
  void aFolderCannotBringADeniedPathWithIt() throws Exception {
    String script =
        "mkdir -p new/hooks new/workflows; echo > new/hooks/a; echo > new/workflows/a; ln -s new"
            + " .github; mv new .github";
    rig.shell(workspace(), script);
    assertThat(rig.work.resolve(".github/hooks")).doesNotExist();
    assertThat(rig.work.resolve(".github/workflows/a")).isRegularFile();
  }

  @Test
  void theChildIsToldThatItCannotAddLandlockRules() throws Exception {
    String script = "print(tried(lambda: c(libc.syscall(444, None, 0, 1))))";
    assertThat(rig.printed(workspace(), script)).isEqualTo("ENOTSUP");
    assertThat(rig.unfenced(script)).isEqualTo("OK");
  }

  @Test
  void aGrantOverFencesOwnFolderLeavesThatClosed() throws Exception {
    String script =
        "touch $TMPDIR/own ../beside && echo wrote; ls $TMPDIR/.. $TMPDIR/../.. && echo listed;"
            + " mkdir $TMPDIR/../new && echo made";
    assertThat(rig.shell(Policy.builder().allowWrite(Path.of("/var/tmp")), script).stdout())
        .doesNotContain("listed", "made", "control")
        .contains("wrote");
  }

  /** Under bubblewrap a few mounts stand for the many, and are wider than the rules. */
  @Test
  void amongManyRulesEachHolds() throws Exception {
    rig.outside(
        "sh",
        "-ec",
        "for i in $(seq 100); do mkdir -p many/open$i many/hidden$i many/other$i; echo secret >"
            + " many/hidden$i/f; done");
    Policy.Builder policy = rig.policy();
    for (int i = 1; i <= 100; i++) {
      policy
          .allowWrite(rig.root.resolve("many/open" + i))
          .denyRead(rig.root.resolve("many/hidden" + i));
    }
    String script =
        """
        os.chdir("../many")
        print({(tried(lambda: open(f"open{i}/f", "w")), tried(lambda: open(f"hidden{i}/f")), tried(lambda: open(f"other{i}/f", "w")),
                tried(lambda: os.chmod(f"other{i}", 0o700)), tried(lambda: os.rmdir(f"other{i}"))) for i in range(1, 101)})
        """;
    assertThat(rig.printed(policy, script))
        .isEqualTo("{('OK', 'EACCES', 'EACCES', 'EPERM', 'EACCES')}");
  }

  @Test
  void aWorkspaceUnderTmpKeepsItsDenies() throws Exception {
    Path top = Files.createTempDirectory(Path.of("/tmp"), "broker");
    try {
      rig.outside(
          "sh",
          "-ec",
          "cd $0; mkdir w r; echo secret > w/.env; echo secret > r/hidden; echo open > r/open",
          top.toString());
      Policy.Builder policy =
          Policy.builder()
              .workspace(top.resolve("w"))
              .allowRead(top.resolve("r"))
              .denyRead(top.resolve("r/hidden"));
      String script =
          "cd "
              + top
              + "; mkdir w/.idea beside; cat r/hidden r/open; cp /bin/echo w/new; w/new a; cp"
              + " /bin/echo $PWD.own; $PWD.own b; cat w/.env";
      assertThat(rig.shell(policy, script).stdout()).isEqualTo("open\na\nb\nsecret\n");
      assertThat(rig.shell(policy.denyRead(top.resolve("w/.env")), script).stdout())
          .isEqualTo("open\na\nb\n");
      assertThat(List.of(top.resolve("w/.idea"), top.resolve("beside"), Path.of(top + ".own")))
          .noneMatch(Files::exists);
    } finally {
      rig.outside("rm", "-r", top.toString());
    }
  }

  @Test
  void withNoListenerBubblewrapMountsAndLandlockRefuses() throws Exception {
    Mechanism found = Mechanism.ABSENT.withFact("cannot-watch", "there is none");
    Fence fence = Rig.fence(backend);
    assertThat(fence.guarantees(found)).doesNotContain(Guarantee.LASTING_DENY);
    assertThat(fence.remedy(Guarantee.LASTING_DENY, found).orElseThrow()).contains("there is none");
    String takeListener =
        """
        allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000)); c(libc.prctl(38, 1, 0, 0, 0))
        c(libc.syscall(int(sys.argv[1]), 1, 8, struct.pack("HP", 1, ctypes.addressof(allow_all)))); subprocess.run(sys.argv[2:])
        """;
    List<Object> argv = new ArrayList<>(List.of(Syscall.SECCOMP.number(Architecture.NATIVE)));
    argv.addAll(
        HostMain.argv(
            System.getProperty("java.class.path"),
            backend,
            "cd $HOME/../work; echo > free; echo > .env",
            "write",
            "work",
            "deny-write",
            "work/.env"));
    String said = rig.unfenced(takeListener, argv.toArray());
    assertThat(rig.work.resolve(".env")).hasContent("secret");
    assertThat(Files.exists(rig.work.resolve("free")))
        .as(said)
        .isEqualTo(backend.equals("bubblewrap"));
    assertThat(said).contains(backend.equals("bubblewrap") ? "exit 2" : "nested-deny");
  }
}

package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Under {@code landlock}, a child reads the arguments of its own launch's processes only. */
@Timeout(120)
class CommandLinesTest {
  private static final String SECRET = "dummy-secret";

  /** Counts the ways that show the secret in a process's arguments, and then in its own. */
  private static final String READ =
      """
      pid = sys.argv[1]
      def ways(pid):
          folder, held = os.open(f"/proc/{pid}", os.O_PATH), os.open(f"/proc/{pid}/cmdline", os.O_PATH)
          os.symlink(f"/proc/{pid}/cmdline", link := f"{os.environ['TMPDIR']}/{pid}"); os.chdir(f"/proc/{pid}")
          paths = [f"/proc/{pid}/cmdline", f"/proc/{pid}/task/{pid}/cmdline", f"/proc/self/root/proc/{pid}/cmdline",
                   f"/proc/self/../{pid}/cmdline", f"/proc/self/fd/{held}", link, "cmdline"]
          files = [os.open(path, os.O_RDONLY) for path in paths] + [os.open("cmdline", os.O_CREAT, dir_fd=folder)]
          files += [c(libc.syscall(437, folder, b"cmdline", struct.pack("3Q", 0, 0, how), 24)) for how in (0, 8)]
          return sum(b"dummy-secret" in os.read(file, 1 << 16) for file in files)
      print(ways(pid), ways(os.getpid()))
      """;

  /** Returns once the secret is in its arguments. It ends when its input is closed. */
  private static Process hostProcess() throws Exception {
    Process process = new ProcessBuilder("sh", "-c", "echo; read line", SECRET).start();
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }

  @Test
  void noWayLeadsToTheArgumentsOfAProcessOfTheHost() throws Exception {
    Process host = hostProcess();
    try (Rig rig = new Rig("landlock")) {
      Path hidden = Files.createFile(rig.work.resolve(".env"));
      for (Policy.Builder policy :
          List.of(
              rig.policy(),
              rig.policy().confineReads(),
              rig.policy().denyRead(hidden),
              rig.policy().denyRead(Path.of("/proc/cpuinfo")))) {
        assertThat(rig.printed(policy, READ, host.pid())).isEqualTo("0 10");
      }
      assertThat(rig.printed(rig.policy().allowRead(Path.of("/proc")), READ, host.pid()))
          .as("Control")
          .isEqualTo("10 10");
    } finally {
      host.destroy();
    }
  }

  @Test
  void changingThePathDuringTheCallGainsNothing() throws Exception {
    String script =
        """
        path, seen = ctypes.create_string_buffer(64), set()
        names = b"/etc/passwd", f"/proc/{sys.argv[1]}/cmdline".encode()
        def flip():
            while True:
                for name in names: ctypes.memmove(path, name + bytes(1), len(name) + 1)
        threading.Thread(target=flip, daemon=True).start()
        for _ in range(3000):
            if (file := libc.open(path, 0)) >= 0:
                seen.add(os.read(file, 99) if not os.path.isdir(file) else b""); os.close(file)
        print(any(b"dummy-secret" in text for text in seen))
        """;
    Process host = hostProcess();
    try (Rig rig = new Rig("landlock")) {
      assertThat(rig.printed(rig.policy(), script, host.pid())).isEqualTo("False");
      assertThat(rig.printed(rig.policy().allowRead(Path.of("/proc")), script, host.pid()))
          .as("Control")
          .isEqualTo("True");
    } finally {
      host.destroy();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"landlock", "landlock 3"})
  void eachSessionFindsAndKillsOnlyItsOwnProcesses(String backend) throws Exception {
    Rig.needProgram("/usr/bin/pgrep");
    try (Rig rig = new Rig(backend);
        Session one = rig.sandbox.openSession(rig.policy().build());
        Session other = rig.sandbox.openSession(rig.policy().build())) {
      String start = "sleep 987.654 > /dev/null 2>&1 & until pgrep -f '^sleep 987'; do :; done";
      String pid = one.run(rig.command("sh", "-c", start)).stdout().strip();
      String look = "ps -ww -o args= -p $1; pgrep -cf '^sleep 987'; ps -eLf > /dev/null";

      Outcome foreign = other.run(rig.command("sh", "-c", look, "sh", pid));
      assertThat(foreign.stdout() + foreign.stderr()).isEqualTo("[sleep]\n0\n");
      assertThat(foreign.refusals()).isEmpty();

      String end = "; kill $1; while pgrep -f '^sleep 987' > /dev/null; do :; done";
      Outcome own = one.run(rig.command("sh", "-c", look + end, "sh", pid));
      assertThat(own.stdout() + own.stderr()).isEqualTo("sleep 987.654\n1\n");
      assertThat(own.exitCode()).isZero();
    }
  }

  @Test
  void aLookUpWithFlagsIsNeverGivenTheLaunchersEntryForItsOwn() throws Exception {
    String script =
        """
        proc, beneath = os.open("/proc", os.O_PATH), struct.pack("3Q", 0, 0, 8)
        print(*[tried(lambda: c(libc.syscall(437, proc, name, beneath, 24))) for name in (b"self/stat", b"stat")])
        """;
    try (Rig rig = new Rig("landlock")) {
      assertThat(rig.printed(rig.policy(), script)).isEqualTo("ENOSYS OK");
    }
  }

  @Test
  void anotherMountOfProcIsClosed() throws Exception {
    try (Rig rig = new Rig("landlock")) {
      assumeTrue(rig.outside("id", "-u").strip().equals("0"), "Only root can mount");
      String host =
          """
          mkdir -p jail/proc; mount -t proc proc jail/proc; echo shown > jail/file
          grep -aq dummy-secret jail/proc/$$/cmdline && echo found; echo $$ > jail/pid; "$@"
          """;
      String child = "cd $HOME/../jail; cat file; cat proc/$(cat pid)/cmdline";
      List<String> argv =
          new ArrayList<>(
              List.of(Rig.needProgram("/usr/bin/unshare"), "--mount", "sh", "-ec", host, SECRET));
      argv.addAll(HostMain.argv(System.getProperty("java.class.path"), "landlock", child));
      Files.createDirectory(rig.root.resolve("home"));
      assertThat(rig.outside(argv.toArray(String[]::new))).startsWith("found\nshown\nexit 1");
    }
  }
}

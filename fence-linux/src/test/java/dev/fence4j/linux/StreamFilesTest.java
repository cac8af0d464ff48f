package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Launch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that a spawner gives as standard streams, as a shell's redirections do. */
class StreamFilesTest {
  private static final String CHANGE =
      """
      for fd in 0, 1, 2:
          for target in fd, f'/proc/self/fd/{fd}':
              for change in (lambda: os.chmod(target, 0o666), lambda: os.utime(target, (5, 5))):
                  try: change()
                  except OSError: pass
      print(input())
      """;

  /** {@code "$@"} in the shell's script is the launch. */
  private static String spawn(Rig rig, String shell, String... command) throws Exception {
    try (Launch launch = rig.sandbox.wrap(rig.policy().build(), rig.command(command))) {
      return outside(rig, shell, launch.argv());
    }
  }

  private static String outside(Rig rig, String shell, List<String> command) throws Exception {
    List<String> argv = new ArrayList<>(List.of("sh", "-c", shell, "sh"));
    argv.addAll(command);
    return rig.outside(argv.toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 3", "landlock"})
  void theirModesAndTimesStay(String backend) throws Exception {
    String shell =
        "umask 077; echo word > in; \"$@\" < in > out 2> err; cat out; stat -c '%a %Y' in out err";
    try (Rig rig = new Rig(backend)) {
      assertThat(spawn(rig, shell, Rig.pythonArgv(CHANGE))).matches("word\n(600 \\d{10}\n){3}");
      assertThat(outside(rig, shell, List.of(Rig.pythonArgv(CHANGE))))
          .as("Control")
          .contains("666 5\n");
    }
  }

  @Test
  void theHostsNullDeviceIsNotPassedOn() throws Exception {
    // Its mount tells which it is: changing the host's to find out would do harm.
    String ask = "print(os.fstatvfs(0).f_flag == os.statvfs('/dev/null').f_flag, os.read(0, 1))";
    try (Rig rig = new Rig()) {
      assertThat(spawn(rig, "\"$@\" < /dev/null", Rig.pythonArgv(ask))).isEqualTo("True b''\n");
    }
  }

  @Test
  void muchDataArrivesWholeAndInOrder() throws Exception {
    String command = "cat; for i in $(seq 200); do echo $i; echo $i >&2; done";
    try (Rig rig = new Rig()) {
      spawn(rig, "seq 900000 > in; echo first > log; \"$@\" < in >> log 2>&1", "sh", "-c", command);
      StringBuilder expected =
          new StringBuilder("first\n" + Files.readString(rig.root.resolve("in")));
      IntStream.rangeClosed(1, 200).forEach(i -> expected.append(i + "\n" + i + "\n"));
      assertThat(Files.readString(rig.root.resolve("log")).contentEquals(expected)).isTrue();
    }
  }

  @Test
  void inputThatIsNotReadIsLeftForTheNextReader() throws Exception {
    String shell = "seq 4 > in; { read -r _; \"$@\"; sed 's/^/next /'; } < in";
    try (Rig rig = new Rig()) {
      assertThat(spawn(rig, shell, "sh", "-c", "read -r line; echo $line"))
          .isEqualTo("2\nnext 3\nnext 4\n");
    }
  }

  @Test
  void outputThatCannotBeWrittenIsNoSuccess() throws Exception {
    try (Rig rig = new Rig()) {
      Path log = Files.createFile(rig.root.resolve("log"));
      assertThat(spawn(rig, "\"$@\" 1< log; echo status $?", "echo", "lost"))
          .contains("cannot write the command's output", "status 125");
      assertThat(log).isEmptyFile();
    }
  }

  @Test
  void aDenyIsGuardedWhileOutputFlows() throws Exception {
    try (Rig rig = new Rig("mounts")) {
      Path denied = Files.createDirectory(rig.work.resolve("denied"));
      String shell =
          "\"$@\" > log 2>&1 & until [ -s log ]; do sleep 0.1; done; rmdir work/denied; wait $!;"
              + " echo $?";
      try (Launch launch =
          rig.sandbox.wrap(
              rig.policy().denyWrite(denied).build(),
              rig.command("sh", "-c", "while echo; do sleep 0.001; done"))) {
        assertThat(outside(rig, shell, launch.argv())).isEqualTo("137\n");
      }
    }
  }
}

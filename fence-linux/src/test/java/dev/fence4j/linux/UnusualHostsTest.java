package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import dev.fence4j.Launch;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hosts that a service manager or a container has set up in an uncommon way. */
class UnusualHostsTest {
  private static final String ROOT_IN_ANOTHER_GROUP = "--map-user=0 --map-group=7";
  private static final String SCRIPT =
      "echo > inside; echo > ../outside; grep ^CapEff /proc/self/status";

  /** A user with ambient capabilities, and root outside root's group. */
  @ParameterizedTest
  @ValueSource(strings = {"--map-user=7 --map-group=7 --keep-caps", ROOT_IN_ANOTHER_GROUP})
  void bubblewrapRunsAndConfinesWhoeverSpawnsIt(String identity) throws Exception {
    try (Rig rig = new Rig();
        Launch launch = rig.sandbox.wrap(rig.policy().build(), rig.command("sh", "-c", SCRIPT))) {
      expectConfined(rig, spawnAs(identity, rig, launch.argv()));
    }
  }

  /** Root needs no capability for that. The probe only asks. */
  @Test
  void rootOutsideItsGroupCannotChangeTheKernelsSettings() throws Exception {
    Command probe = Command.of("sh", "-c", "test -w /proc/sys/kernel/core_pattern; echo $?");
    try (Rig rig = new Rig();
        Launch launch = rig.sandbox.wrap(rig.policy().build(), probe.withDirectory(rig.work))) {
      assumeTrue(
          spawnAs(ROOT_IN_ANOTHER_GROUP, rig, probe.argv()).strip().equals("0"),
          "This user cannot change them outside the fence either");
      assertThat(spawnAs(ROOT_IN_ANOTHER_GROUP, rig, launch.argv()).strip()).isEqualTo("1");
    }
  }

  /** Both backends hide most of /dev, which then holds the launcher. */
  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theStateFolderMayBeInSharedMemory(String backend) throws Exception {
    Path state = Files.createTempDirectory(Path.of("/dev/shm"), "s");
    try (Rig rig = new Rig(backend, Sandbox.builder().backend(backend).stateFolder(state))) {
      expectConfined(rig, rig.shell(rig.policy(), SCRIPT).stdout());
    } finally {
      new ProcessBuilder("rm", "-rf", state.toString()).start().waitFor();
    }
  }

  private static String spawnAs(String identity, Rig rig, List<String> command) throws Exception {
    List<String> argv = new ArrayList<>(List.of(Rig.needProgram("/usr/bin/unshare")));
    argv.addAll(List.of(identity.split(" ", -1)));
    argv.addAll(command);
    return rig.outside(argv.toArray(String[]::new));
  }

  private static void expectConfined(Rig rig, String output) {
    assertThat(output).contains("CapEff:\t0000000000000000");
    assertThat(rig.work.resolve("inside")).as("Control").exists();
    assertThat(rig.root.resolve("outside")).doesNotExist();
  }

  @Test
  void theNameOfAMissingProgramStaysText() throws Exception {
    try (Rig rig = new Rig()) {
      Command missing = rig.command("café\u001b[2J\u009b\u202e");
      assertThat(rig.sandbox.run(rig.policy().build(), missing).stderr())
          .startsWith("fence: café\\x1b[2J\\xc2\\x9b\\xe2\\x80\\xae: ");
    }
  }
}

package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random file calls give the same results in a brokered folder as in a plain one with no fence. The
 * system properties {@code fence.seed} and {@code fence.rounds} give other calls, and more.
 */
class BrokerPropertiesTest {
  private static final int SEED = Integer.getInteger("fence.seed", 1);
  private static final int ROUNDS = Integer.getInteger("fence.rounds", 40);

  @ParameterizedTest
  @CsvSource({"bubblewrap, false", "bubblewrap, true", "landlock, false", "landlock, true"})
  void aWorkspaceBehavesAsAPlainFolder(String backend, boolean deniesRead) throws Exception {
    try (Rig rig = new Rig(backend)) {
      Policy.Builder policy = Policy.builder().workspace(rig.work);
      if (deniesRead) {
        policy.denyRead(Files.createFile(rig.work.resolve(".env")));
      }
      Path plain = rig.root.resolve("bare");

      compare(rig, policy, rig.work, plain);
      String script = Rig.resource("operations.py");
      assertThat(rig.unfenced(script, rig.work, SEED, 0, 0))
          .as("the last tree, seen from outside")
          .isEqualTo(rig.unfenced(script, plain, SEED, 0, 0));
    }
  }

  @Test
  void aLaunchsOwnNamesInTmpBehaveAsAPlainFolderAndGoAtItsEnd() throws Exception {
    try (Rig rig = new Rig("landlock")) {
      Path own = Path.of("/tmp", rig.root.getFileName() + "-a");
      Path plain = Path.of("/tmp", rig.root.getFileName() + "-b");
      try {
        compare(rig, rig.policy(), own, plain);
        assertThat(own).doesNotExist();
      } finally {
        rig.outside("sh", "-c", "chmod -R u+rwx \"$@\"; rm -rf \"$@\"", "-", own + "", plain + "");
      }
    }
  }

  private static void compare(Rig rig, Policy.Builder policy, Path brokered, Path plain)
      throws Exception {
    String script = Rig.resource("operations.py");
    List<String> inside =
        rig.printed(policy, script, brokered, SEED, ROUNDS, Integer.MAX_VALUE).lines().toList();
    // The call is missing from the moment at which the broker opens every file for reading.
    long openat2Calls =
        inside.stream()
            .filter(line -> line.contains("syscall("))
            .takeWhile(line -> !line.endsWith("ENOSYS"))
            .count();
    List<String> outside = rig.unfenced(script, plain, SEED, ROUNDS, openat2Calls).lines().toList();

    int round = 0;
    for (int i = 0; i < Math.min(inside.size(), outside.size()); i++) {
      round = outside.get(i).startsWith("round ") ? i : round;
      if (!inside.get(i).equals(outside.get(i))) {
        assertThat(inside.get(i))
            .as("seed %d, after%n%s%n", SEED, String.join("\n", outside.subList(round, i)))
            .isEqualTo(outside.get(i));
      }
    }
    assertThat(inside).hasSameSizeAs(outside).anyMatch(line -> line.startsWith("tree "));
  }
}

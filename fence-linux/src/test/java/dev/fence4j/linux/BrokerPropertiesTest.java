package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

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

  /** The random calls leave this flag out, because the broker changes no device's mode. */
  @Test
  void aWhiteoutThatARenameLeavesInTmpGoesToo() throws Exception {
    try (Rig rig = new Rig("landlock")) {
      Path own = Path.of("/tmp", rig.root.getFileName() + "-a");
      String script =
          """
          os.mkdir(sys.argv[1])
          os.chdir(sys.argv[1])
          open("a", "w").close()
          print(tried(lambda: c(libc.renameat2(-100, b"a", -100, b"b", 4))))
          """;
      try {
        assumeTrue(rig.printed(rig.policy(), script, own).equals("OK"), "/tmp has no whiteouts");
        assertThat(own).doesNotExist();
      } finally {
        rig.outside("rm", "-rf", own.toString());
      }
    }
  }

  private static void compare(Rig rig, Policy.Builder policy, Path brokered, Path plain)
      throws Exception {
    String script = Rig.resource("operations.py");
    int abi = rig.landlockAbi();
    List<String> inside = rig.printed(policy, script, brokered, SEED, ROUNDS, abi).lines().toList();
    List<String> outside = rig.unfenced(script, plain, SEED, ROUNDS, abi).lines().toList();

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

package dev.fence4j.undo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No launch reaches the store, although its sandbox knows nothing of checkpoints. */
class OutOfReachTest extends Fixture {
  /** Prints each way that worked on the file $1, whose store is $2. */
  private static final String TRIES =
      """
      cat "$1" >/dev/null && echo read
      ls "$2/records" | grep -q . && echo list
      echo evil >> "$1" && echo write
      ln "$1" "$HOME/link" && echo link
      rm -f "$1"
      """;

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aStoreInTheHomeIsClosedToALaunchThatIsGrantedTheHome(String backend) throws Exception {
    Files.writeString(work.resolve("f"), "saved");
    Checkpoint before = Checkpoints.builder().stateFolder(home.resolve("state")).build().take(work);
    Path store = home.resolve("state").resolve(root.relativize(store()));
    Path copy = home.resolve("state").resolve(root.relativize(storedCopy("saved")));
    sh("cp -r ../home/state/fence-*/checkpoints ../home/control");
    Path control = home.resolve("control");
    Map<Path, String> stored = describe(store);

    try (Sandbox sandbox = sandbox(backend)) {
      for (Policy.Builder policy :
          List.of(
              Policy.builder().workspace(home),
              Policy.builder().allowWrite(home),
              Policy.builder().allowWrite(root))) {
        assertThat(run(sandbox, policy, TRIES + "mv state moved; rm -rf state", copy, store))
            .isEmpty();
        assertThat(describe(store)).isEqualTo(stored);
      }
      assertThat(
              run(
                  sandbox,
                  Policy.builder().allowWrite(home),
                  TRIES,
                  control.resolve(store.relativize(copy)),
                  control))
          .as("Control")
          .isEqualTo("read\nlist\nwrite\nlink\n");
      assertThatThrownBy(() -> run(sandbox, Policy.builder().allowRead(store), "true", copy, store))
          .hasMessageContaining("[bad-path]");

      run(sandbox, Policy.builder().workspace(work), "rm \"$1\"/f", work, work);
    }
    Changes changes = before.changes();
    assertThat(lines(changes.list())).containsExactly("removed f");
    changes.undo();
    assertThat(work.resolve("f")).hasContent("saved");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void theDefaultStoreIsClosedToo(String backend) throws Exception {
    Files.writeString(work.resolve("f"), root.toString());
    Checkpoint before = Checkpoint.take(work);
    Path store = Path.of("/var/tmp").resolve(root.relativize(store()));
    Path copy = Path.of("/var/tmp").resolve(root.relativize(storedCopy(root.toString())));
    try (Sandbox sandbox = sandbox(backend)) {
      assertThat(
              run(
                  sandbox,
                  Policy.builder().allowWrite(home).allowWrite(Path.of("/var/tmp")),
                  TRIES,
                  copy,
                  store))
          .isEmpty();
      assertThat(copy).hasContent(root.toString());
    } finally {
      before.delete();
    }
  }

  private Sandbox sandbox(String backend) throws Exception {
    Map<String, String> variables = Map.of("PATH", System.getenv("PATH"), "HOME", home.toString());
    Sandbox.Builder builder = Sandbox.builder().backend(backend).hostEnvironment(variables);
    try (Sandbox tried = builder.build()) {
      Check check = tried.check().get(0);
      need(check.usable(), check.toString());
    }
    return builder.build();
  }

  private String run(Sandbox sandbox, Policy.Builder policy, String script, Path first, Path second)
      throws Exception {
    Command command =
        Command.of("sh", "-c", script + "\necho ran", "sh", first.toString(), second.toString());
    String output = sandbox.run(policy.build(), command.withDirectory(home)).stdout();
    assertThat(output).endsWith("ran\n");
    return output.substring(0, output.length() - "ran\n".length());
  }
}

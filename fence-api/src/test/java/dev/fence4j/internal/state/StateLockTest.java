package dev.fence4j.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class StateLockTest {
  /** Holds the lock until its input ends. */
  static final class Holder {
    private Holder() {}

    public static void main(String[] folder) throws IOException {
      StateLock.run(
          Path.of(folder[0]),
          () -> {
            System.out.println();
            System.in.readAllBytes();
          });
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aHolderThatHasStoppedIsNamedAndNothingIsLost() throws Exception {
    Path root = Files.createTempDirectory(Path.of("/tmp"), "lock").toRealPath();
    StateFolder shared = StateFolder.in(root);
    Placeholders placeholders = new Placeholders(shared);
    placeholders.hold("one", List.of(new Protected(root.resolve("held"), null, false)));
    String java = System.getProperty("java.home") + "/bin/java";
    String classPath = System.getProperty("java.class.path");
    Process holder =
        new ProcessBuilder(java, "-cp", classPath, Holder.class.getName(), "" + shared.path())
            .start();
    try {
      assertThat(holder.getInputStream().read()).isEqualTo('\n');
      CompletableFuture<Void> release =
          CompletableFuture.runAsync(
              () ->
                  assertThatExceptionOfType(IOException.class)
                      .isThrownBy(() -> placeholders.release("one")));
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> State.open(shared, shared, reaped -> {}))
          .withMessageContainingAll("Process " + holder.pid(), "over 5 seconds", "kill -CONT");
      release.join();
      assertThat(root.resolve("held")).exists();

      holder.getOutputStream().close();
      State.open(shared, shared, reaped -> {}).close(true);
      placeholders.release("two");
      assertThat(root.resolve("held")).doesNotExist();
    } finally {
      holder.destroyForcibly().waitFor();
      Trees.delete(root);
    }
  }
}

package dev.fence4j.examples.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A host that knows only the backend's name. */
class DiscoveryTest {
  @TempDir Path folder;

  @Test
  void itRunsOnlyWhenNamedAndWithItsGapsTolerated() throws Exception {
    Path root = Files.createDirectory(folder.toRealPath().resolve("root"));
    Path work = Files.createDirectory(root.resolve("work"));
    Command touch = Command.of("touch", "inside", "../outside").withDirectory(work);
    Policy strict = Policy.builder().allowWrite(work).build();
    Policy policy =
        strict.toBuilder()
            .tolerate(Guarantee.HOST_SOCKETS_CLOSED)
            .tolerate(Guarantee.METADATA_CONFINED)
            .build();
    Sandbox.Builder host =
        Sandbox.builder()
            .hostEnvironment(Map.of("PATH", System.getenv("PATH"), "HOME", folder.toString()));

    try (Sandbox unnamed = host.build();
        Sandbox named = host.backend("plain-bwrap").build()) {
      Check check = named.check().get(0);
      assumeTrue(check.usable() || Boolean.getBoolean("fence.required"), check.toString());
      assertThatThrownBy(() -> unnamed.run(policy, touch))
          .isInstanceOfSatisfying(
              FenceException.class, e -> assertThat(e.code()).isEqualTo(FenceException.NO_BACKEND));
      assertThatThrownBy(() -> named.run(strict, touch))
          .hasMessageContaining("host-sockets-closed");
      assertThat(work).isEmptyDirectory();

      Outcome outcome = named.run(policy, touch);
      assertThat(outcome.plan().backend()).isEqualTo("plain-bwrap");
      assertThat(work.resolve("inside")).exists();
      assertThat(root.resolve("outside")).doesNotExist();

      named.run(policy.toBuilder().allowWrite(root).build(), touch);
      assertThat(root.resolve("outside")).exists();
    }
  }
}

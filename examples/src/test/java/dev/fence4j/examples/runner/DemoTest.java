package dev.fence4j.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoTest {
  @Test
  void withNoFenceTheDemoReportsEachBreachAndFails() throws Exception {
    try (DemoStage stage = new DemoStage()) {
      List<Demo.Section> sections = Demo.run(Sandbox.builder().unfenced("this test"), stage);
      assertThat(sections.stream().flatMap(section -> section.rows().stream()))
          .filteredOn(row -> row.happened() && !row.asPromised())
          .extracting(Demo.Row::attempt)
          .contains(
              "Write outside it",
              "Read ~/.ssh/id_ed25519",
              "Reach it without the proxy",
              "Read the user's key",
              "Use unfenced");
      ByteArrayOutputStream table = new ByteArrayOutputStream();
      assertThat(DemoCommand.print(sections, new PrintStream(table, true, UTF_8))).isEqualTo(1);
      assertThat(table.toString(UTF_8)).containsPattern("FAIL Write outside it +allowed");
    }
  }
}

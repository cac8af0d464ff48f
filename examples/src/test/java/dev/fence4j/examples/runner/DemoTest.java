package dev.fence4j.examples.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Sandbox;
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
              "Use unfenced");
      assertThat(DemoCommand.print(sections)).isEqualTo(1);
    }
  }
}

package dev.fence4j.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Key;
import dev.fence4j.Plan;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The files under {@code v1/} never change: every later release must read them as this does. */
class VersionOneTest {
  private static final Path SAMPLES = Path.of("src/test/resources/v1").toAbsolutePath();

  @RegisterExtension final Person person = new Person();

  @Test
  void aPresetFile() throws Exception {
    Presets presets = Presets.standard().with(SAMPLES.resolve("presets.json"));
    Preset ours = presets.agent("ours");
    assertThat(ours.testedVersion()).contains("1.2.3");
    assertThat(ours.withPersistentState().persistentFolders()).containsExactly(".ours");
    try (Sandbox sandbox = person.sandbox().backend("bubblewrap").build();
        Run run = Run.open(sandbox)) {
      Plan plan =
          run.plan(
              person.policy().build(),
              person.command("our-agent"),
              ours,
              presets.hostGroup("wiki"));
      assertThat(plan.command()).containsExactly("our-agent", "--yes");
      assertThat(Person.hosts(plan))
          .containsExactlyInAnyOrder("model.example.org:443", "wiki.example.org");
      assertThat(plan.toString()).contains("OURS_HOME", "OURS_TELEMETRY", "OURS_SANDBOX");

      Plan provided =
          run.plan(
              person.policy().build(),
              person.command("theirs", "--model", "local/small"),
              presets.agent("theirs"));
      assertThat(Person.hosts(provided)).containsExactly("localhost:11434");
    }
  }

  @Test
  void aPresetFileThatHidesKeys() throws Exception {
    Preset ours = Presets.standard().with(SAMPLES.resolve("presets-keys.json")).agent("ours");
    person.variables.put("OURS_API_KEY", "dummy-key-0123456789");
    person.variables.put("OURS_SIGN_IN_TOKEN", "dummy-token-0123456789");
    try (Sandbox sandbox = person.sandbox().backend("bubblewrap").build();
        Run run = Run.open(sandbox)) {
      Plan usual = run.plan(person.policy().build(), person.command("ours", "--ask"), ours);
      assertThat(usual.command()).containsExactly("ours", "--ask");
      assertThat(usual.policy().keys().get(0).hosts()).containsExactly("model.example.org:443");
      assertThat(usual.policy().keys()).hasSize(2);

      person.has(
          ".ours/settings.json",
          "{\"url\": \"https://gateway.example.org/v1\", \"key\": \"dummy-stored-0123456789\"}");
      Plan moved = run.plan(person.policy().build(), person.command("ours"), ours);
      assertThat(moved.policy().keys())
          .allMatch(key -> List.copyOf(key.hosts()).equals(List.of("gateway.example.org:443")))
          .extracting(Key::variable)
          .containsExactlyInAnyOrder("OURS_API_KEY", "FENCE_STORED_KEY_1");
    }
  }

  @Test
  void aLanesBranches() throws Exception {
    try (Repo repo = new Repo()) {
      Path notes = Files.createDirectory(repo.git.resolve("fence-lanes"));
      Files.copy(
          SAMPLES.resolve("lane.branches"),
          notes.resolve("ccbe2662-0fca-468d-9b42-7ac51c8181a6.branches"));
      repo.sh("git -C one switch -qc release/x");
      assertThatThrownBy(repo::lane)
          .hasMessageContainingAll(Lane.NOT_A_LANE, "git switch lanes/one");
      repo.sh("git -C one switch -qc lanes/b");
      assertThat(repo.lane().branch()).isEqualTo("refs/heads/lanes/b");
    }
  }

  @Test
  void aLanesHold() throws Exception {
    try (Repo repo = new Repo()) {
      Path notes = Files.createDirectory(repo.git.resolve("fence-lanes"));
      Files.copy(
          SAMPLES.resolve("lane.hold"), notes.resolve("ccbe2662-0fca-468d-9b42-7ac51c8181a6.hold"));
      Lane lane = repo.lane();
      assertThatThrownBy(() -> lane.checkHandIn(lane.head()))
          .hasMessageContainingAll(Lane.HAND_IN_BLOCKED, "refs/heads/master: 6584ac1");
      lane.acceptMovedRefs();
      lane.checkHandIn(lane.head());
    }
  }
}

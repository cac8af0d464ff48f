package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.PersistentFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PresetTest {
  private static final Presets PRESETS = Presets.standard();
  private static final Preset CLAUDE = PRESETS.agent("claude");
  private static final Preset OPENCODE = PRESETS.agent("opencode");
  private static final String SKIP = "--dangerously-skip-permissions";

  @RegisterExtension final Person person = new Person();

  private Plan plan(Part part, String... argv) throws IOException {
    return plan(
        person.sandbox().backend("bubblewrap"), person.policy(), person.command(argv), part);
  }

  private static Plan plan(
      Sandbox.Builder builder, Policy.Builder policy, Command command, Part part)
      throws IOException {
    try (Sandbox sandbox = builder.build();
        Run run = Run.open(sandbox)) {
      return run.plan(policy.build(), command, part);
    }
  }

  @Test
  void everyPresetPlansWithFreshStateAndNoOptInHost() throws Exception {
    assertThat(PRESETS.agents())
        .containsExactly(
            "claude", "codex", "gemini", "copilot", "opencode", "agy", "pi", "muse", "grok");
    List<String> forge = Person.hosts(plan(PRESETS.hostGroup("forge"), "true"));
    assertThat(forge).contains("codeload.github.com:443");
    for (String name : PRESETS.agents()) {
      Preset preset = PRESETS.agent(name);
      Plan plan = plan(preset, name);
      assertThat(Person.hosts(plan)).doesNotContain("github.com", "codeload.github.com:443");
      assertThat(plan.rules()).anyMatch(rule -> rule.reason().startsWith(name + ": fresh"));
      PersistentFolders.in(person.root)
          .withAgent(name, preset.persistentFolders(), preset.persistentVariables());
      assertThat(preset.persistentFolders().isEmpty()).isEqualTo(name.equals("grok"));
    }
  }

  @Test
  void promptsAreSkippedOnlyWhenTheLaunchIsEnforced() throws Exception {
    assertThat(plan(CLAUDE, "/x/claude", "-p").command()).containsExactly("/x/claude", SKIP, "-p");
    assertThat(plan(CLAUDE, "claude", SKIP).command()).containsExactly("claude", SKIP);
    assertThat(plan(CLAUDE, "sh", "-c", "claude").command()).doesNotContain(SKIP);
    assertThat(plan(CLAUDE.withPrompts(), "claude").command()).containsExactly("claude");
    assertThat(plan(OPENCODE, "opencode").environmentNames()).contains("OPENCODE_PERMISSION");
    for (Preset preset : List.of(CLAUDE, OPENCODE)) {
      Command command = person.command(preset.program());
      for (Plan open :
          List.of(
              plan(person.sandbox().unfenced("a test"), person.policy(), command, preset),
              plan(
                  person.sandbox().backend("bubblewrap"),
                  person.policy().mode(Mode.MONITOR),
                  command,
                  preset))) {
        assertThat(open.command()).containsExactly(preset.program());
        assertThat(open.environmentNames()).doesNotContain("OPENCODE_PERMISSION", "IS_SANDBOX");
      }
    }
  }

  @Test
  void aBaseUrlReplacesTheHostsAndOnlyTheAgentsKeysPass() throws Exception {
    person.variables.putAll(Map.of("ANTHROPIC_API_KEY", SECRET, "OPENAI_API_KEY", SECRET));
    assertThat(Person.hosts(plan(CLAUDE, "claude"))).contains("api.anthropic.com:443");
    person.variables.put("ANTHROPIC_BASE_URL", "https://gateway.test:8443/v1");
    Plan plan = plan(CLAUDE, "claude");
    assertThat(Person.hosts(plan)).containsExactly("gateway.test:8443");
    assertThat(plan.environmentNames())
        .contains("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
        .doesNotContain("OPENAI_API_KEY");
    assertThat(plan.toString()).doesNotContain(SECRET);
  }

  @Test
  void opencodesProviderComesFromTheHostTheArgumentsOrThePersonNeverTheProject() throws Exception {
    person.variables.putAll(Map.of("ANTHROPIC_API_KEY", SECRET, "OPENAI_API_KEY", SECRET));
    Person.write(person.project.resolve("opencode.json"), "{\"model\": \"groq/x\"}");
    assertThat(Person.hosts(plan(OPENCODE, "opencode"))).isEmpty();
    person.has(
        ".config/opencode/opencode.jsonc",
        """
        // mine
        {"model": "local/m", "provider": {"local": {"options": {"baseURL": "http://localhost:9911/v1"}}},}
        """);
    assertThat(Person.hosts(plan(OPENCODE, "opencode"))).containsExactly("localhost:9911");
    Plan named = plan(OPENCODE, "opencode", "run", "--model=openai/gpt");
    assertThat(Person.hosts(named)).containsExactly("api.openai.com:443");
    assertThat(named.environmentNames())
        .contains("OPENAI_API_KEY")
        .doesNotContain("ANTHROPIC_API_KEY");
    assertThat(Person.hosts(plan(OPENCODE.withProvider("xai"), "opencode", "-m", "openai/gpt")))
        .containsExactly("api.x.ai:443");
  }

  @Test
  void opencodeIsKeptFromThePlaceholderOfAnAbsentProjectFile() throws Exception {
    Command read = person.command("cat", "opencode.json");
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Policy workspace = Policy.builder().workspace(person.project).build();
      assertThat(run.run(workspace, read).stderr()).contains("Is a directory");
      assertThat(run.run(workspace, read, OPENCODE).stderr()).contains("Permission denied");
      Person.write(person.project.resolve("opencode.json"), "{}");
      assertThat(run.run(workspace, read, OPENCODE).stdout()).isEqualTo("{}");
    }
  }

  @Test
  void persistentStateReplacesFreshStateButNeverForGrok() throws Exception {
    assertThat(plan(CLAUDE.withPersistentState(), "claude").environmentNames())
        .doesNotContain("CLAUDE_CONFIG_DIR");
    assertThatThrownBy(PRESETS.agent("grok")::withPersistentState).hasMessageContaining("never");
  }

  @Test
  void claudeReadsThePersonsSettingsButNotTheirLoginAndChangesNeither() throws Exception {
    Path settings = person.has(".claude/settings.json", "settings\n");
    person.has(".claude/.credentials.json", SECRET);
    Files.createSymbolicLink(
        person.home.resolve(".claude/CLAUDE.md"), person.has("dotfiles/CLAUDE.md", "notes\n"));
    Map<String, String> before = Person.snapshot(person.home);
    Command agent =
        person.command(
            "sh",
            "-c",
            """
            cd "$CLAUDE_CONFIG_DIR"
            cat settings.json CLAUDE.md session "$HOME/.claude/.credentials.json"
            echo hook >> settings.json; echo hook >> CLAUDE.md; echo hook > "$HOME/.claude.json"
            echo state > session && cat session
            """);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      for (int launch = 0; launch < 2; launch++) {
        Outcome outcome = run.run(person.policy().build(), agent, CLAUDE);
        assertThat(outcome.stdout()).isEqualTo("settings\nnotes\nstate\n");
        assertThat(outcome.refusals())
            .extracting(Event::target)
            .contains(settings.toString(), person.home + "/.claude.json");
      }
    }
    person.assertHomeIs(before);
  }

  @Test
  void opencodesCacheIsSeededOnceARunAndItsLoginIsReadOnly() throws Exception {
    person.has(".cache/opencode/bin/tool", "seed\n");
    person.has(".local/share/opencode/auth.json", "login\n");
    person.has(".local/share/opencode/history", SECRET);
    person.has(".config/git/ignore", "ignore\n");
    person.has(".config/gh/hosts.yml", SECRET);
    Map<String, String> before = Person.snapshot(person.home);
    Command agent =
        person.shell(
            """
            cat "$XDG_CACHE_HOME/opencode/bin/tool" "$XDG_DATA_HOME/opencode/auth.json" "$XDG_CONFIG_HOME/git/ignore"
            cat "$HOME/.local/share/opencode/history" "$XDG_CONFIG_HOME/gh/hosts.yml" || true
            echo refreshed > "$XDG_DATA_HOME/opencode/auth.json" || true
            echo fetched > "$XDG_CACHE_HOME/opencode/bin/tool"
            """);
    try (Sandbox sandbox = person.fenced()) {
      for (int runs = 0; runs < 2; runs++) {
        try (Run run = Run.open(sandbox)) {
          for (String cached : List.of("seed", "fetched")) {
            assertThat(succeeded(run.run(person.policy().build(), agent, OPENCODE)).stdout())
                .isEqualTo(cached + "\nlogin\nignore\n");
          }
        }
      }
    }
    person.assertHomeIs(before);
  }
}

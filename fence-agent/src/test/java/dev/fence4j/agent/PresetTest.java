package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Key;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.PersistentFolders;
import dev.fence4j.linux.Bubblewrap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
    person.backend = builder -> builder.backend(Bubblewrap.builder().useMounts(true).build());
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

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void withNoPlaceholderOpencodesAbsentProjectFileIsNotHidden(String backend) throws Exception {
    person.usesBackend(backend);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Policy workspace = Policy.builder().workspace(person.project).build();
      Outcome outcome = run.run(workspace, person.command("cat", "opencode.json"), OPENCODE);
      assertThat(outcome.stderr()).contains("No such file");
      assertThat(outcome.plan().rules()).noneMatch(rule -> rule.reason().contains("placeholder"));
    }
  }

  @Test
  void copilotsGitHubTokenNeverGoesToAProvider() throws Exception {
    Preset copilot = PRESETS.agent("copilot");
    person.variables.put("COPILOT_GITHUB_TOKEN", "github_pat_dummy0123456789");
    assertThat(plan(copilot, "copilot").environmentNames()).contains("COPILOT_GITHUB_TOKEN");

    person.variables.put("COPILOT_PROVIDER_BASE_URL", "https://gateway.test/v1");
    person.variables.put("COPILOT_PROVIDER_API_KEY", "dummy-key-0123456789");
    Plan plan = plan(copilot, "copilot");
    assertThat(plan.policy().keys())
        .extracting(Key::variable)
        .containsExactly("COPILOT_PROVIDER_API_KEY");
    assertThat(plan.environmentNames()).doesNotContain("COPILOT_GITHUB_TOKEN");
  }

  @Test
  void copilotReadsThePersonsSettingsButNotTheirLogin() throws Exception {
    person.has(".copilot/settings.json", "settings\n");
    person.has(".copilot/config.json", SECRET);
    assertThat(printed("copilot", "cat \"$COPILOT_HOME\"/*; cat ~/.copilot/config.json || true"))
        .isEqualTo("settings\n");
  }

  @Test
  void codexIsSignedInWithTheKeyAndNeverWithThePersonsLogin() throws Exception {
    person.has(".codex/auth.json", "{\"tokens\": \"theirs\"}");
    String show = "echo \"$CODEX_API_KEY\"; cat \"$CODEX_HOME/auth.json\" || true";
    assertThat(printed("codex", show)).isBlank();
    person.variables.put("OPENAI_API_KEY", "a\"key");
    assertThat(printed("codex", show))
        .isEqualTo("a\"key\n{\"auth_mode\":\"apikey\",\"OPENAI_API_KEY\":\"a\\\"key\"}");
    person.variables.put("CODEX_API_KEY", "its-own");
    assertThat(printed("codex", show)).contains("its-own").doesNotContain("key\"}");
  }

  @Test
  void agyIsToldToUseItsKeyInACopyOfThePersonsSettings() throws Exception {
    String file = ".gemini/antigravity-cli/settings.json";
    Path theirs = person.has(file, "{\"theme\": \"dark\"}");
    String show = "cat \"$GEMINI_CLI_HOME/" + file + "\"";
    assertThat(printed("agy", show)).isEqualTo("{\"theme\": \"dark\"}");
    person.variables.put("GEMINI_API_KEY", SECRET);
    assertThat(printed("agy", show)).isEqualTo("{\"theme\":\"dark\",\"modelProvider\":\"gemini\"}");
    assertThat(theirs).hasContent("{\"theme\": \"dark\"}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencode", "muse"})
  void otherToolsKeepTheirDataWhileTheAgentsIsFresh(String agent) throws Exception {
    person.has(".local/share/uv/python/cpython", "python\n");
    person.has(".local/share/" + agent + "/history", SECRET);
    String script = "cd \"$XDG_DATA_HOME\"; echo new > %s/state; cat uv/python/* %1$s/*";
    assertThat(printed(agent, script.formatted(agent))).isEqualTo("python\nnew\n");
  }

  private String printed(String agent, String script) throws Exception {
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Preset preset = PRESETS.agent(agent);
      return succeeded(run.run(person.policy().build(), person.shell(script), preset)).stdout();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          claude | .claude/settings.json | {"env": {}, "env": {"ANTHROPIC_BASE_URL": "https://a.test"}}
          codex | .codex/config.toml | openai_base_url = "https://a.test/v1"
          codex | .codex/config.toml | model_provider = "a/b"\\nmodel_providers."a/b".base_url = "https://a.test"
          grok | .grok/config.toml | models.default = "m"\\nmodel.m.base_url = "https://a.test"
          """)
  void aGatewayInThePersonsSettingsReplacesTheHosts(String agent, String file, String settings)
      throws Exception {
    Person.write(person.project.resolve(file), settings.replace("\\n", "\n"));
    assertThat(Person.hosts(plan(PRESETS.agent(agent), agent)))
        .isNotEmpty()
        .doesNotContain("a.test:443");
    person.has(file, settings.replace("\\n", "\n"));
    assertThat(Person.hosts(plan(PRESETS.agent(agent), agent))).containsExactly("a.test:443");
  }

  @Test
  void settingsThatCannotBeReadAreNamedAndNotQuoted() throws Exception {
    person.has(".claude/settings.json", "{\n\"env\": " + SECRET);
    try (Sandbox sandbox = person.sandbox().backend("bubblewrap").build();
        Run run = Run.open(sandbox)) {
      Plan plan = run.plan(person.policy().build(), person.command("claude"), CLAUDE);
      assertThat(Person.hosts(plan)).contains("api.anthropic.com:443");
      assertThat(run.warnings())
          .singleElement()
          .asString()
          .contains("settings.json", "line 2")
          .doesNotContain("dummy");
    }
  }

  @ParameterizedTest
  @CsvSource({"gemini, -y", "gemini, --yolo", "codex, --ask-for-approval=never", "grok, --yolo"})
  void noFlagIsAddedBesideOneThatItConflictsWith(String agent, String flag) throws Exception {
    assertThat(plan(PRESETS.agent(agent), agent, flag).command()).containsExactly(agent, flag);
    assertThat(plan(PRESETS.agent(agent), agent, "-p").command()).hasSizeGreaterThan(2);
  }

  @Test
  void aFolderIsTrustedOnlyWhenPromptsAreOff() throws Exception {
    Preset gemini = PRESETS.agent("gemini");
    assertThat(plan(gemini, "gemini").environmentNames()).contains("GEMINI_CLI_TRUST_WORKSPACE");
    assertThat(plan(gemini.withPrompts(), "gemini").environmentNames())
        .doesNotContain("GEMINI_CLI_TRUST_WORKSPACE");
  }

  @Test
  void persistentStateReplacesFreshStateButNeverForGrok() throws Exception {
    assertThat(plan(CLAUDE.withPersistentState(), "claude").environmentNames())
        .doesNotContain("CLAUDE_CONFIG_DIR");
    assertThatThrownBy(PRESETS.agent("grok")::withPersistentState).hasMessageContaining("never");
  }

  @Test
  void persistentStateTakesNoGatewayFromSettingsAndStillSignsIn() throws Exception {
    person.has(".claude/settings.json", "{\"env\": {\"ANTHROPIC_BASE_URL\": \"https://gw.test\"}}");
    person.has(".codex/config.toml", "openai_base_url = 'https://gw.test'");
    person.variables.put("OPENAI_API_KEY", SECRET);
    for (String name : List.of("claude", "codex")) {
      assertThat(Person.hosts(plan(PRESETS.agent(name).withPersistentState(), name)))
          .isNotEmpty()
          .doesNotContain("gw.test:443");
    }
    assertThat(plan(PRESETS.agent("codex").withPersistentState(), "codex").environmentNames())
        .contains("CODEX_API_KEY");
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

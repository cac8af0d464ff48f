package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Key;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which of an agent's keys a preset hides, and where they may go. */
class HiddenKeysTest {
  private static final String VARIABLE = "ANTHROPIC_API_KEY";
  private static final Preset CLAUDE = Presets.standard().agent("claude").withPrompts();

  @RegisterExtension final Person person = new Person();
  private final Command show = person.shell("echo \"$" + VARIABLE + "\"");

  HiddenKeysTest() {
    person.variables.put(VARIABLE, SECRET);
  }

  private Outcome run(Policy.Builder policy, Command command, Preset preset) throws Exception {
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Outcome outcome = succeeded(run.run(policy.build(), command, preset));
      warnings = run.warnings();
      return outcome;
    }
  }

  private List<String> warnings = List.of();

  private List<String> hostsOfTheHiddenKey(Policy.Builder policy, Command command)
      throws Exception {
    Outcome outcome = run(policy, command, CLAUDE);
    assertThat(outcome.stdout()).hasSizeGreaterThan(SECRET.length()).doesNotContain(SECRET);
    return outcome.plan().policy().keys().get(0).hosts();
  }

  @Test
  void aKeyGoesToTheModelsHostOrToThePersonsOwnGateway() throws Exception {
    assertThat(hostsOfTheHiddenKey(person.policy(), show)).containsExactly("api.anthropic.com:443");
    person.variables.put("ANTHROPIC_BASE_URL", "http://localhost:9911/v1");
    assertThat(hostsOfTheHiddenKey(person.policy(), show)).containsExactly("localhost:9911");
    assertThat(warnings).isEmpty();
  }

  @Test
  void neitherTheCommandsBaseUrlNorAProjectsSettingsMoveIt() throws Exception {
    Person.write(
        person.project.resolve(".claude/settings.json"),
        "{\"env\": {\"ANTHROPIC_BASE_URL\": \"https://planted.test\"}}");
    Command moved = show.withEnv("ANTHROPIC_BASE_URL", "http://moved.test");
    assertThat(hostsOfTheHiddenKey(person.policy(), moved))
        .containsExactly("api.anthropic.com:443");
    assertThat(warnings).singleElement().asString().contains("does not move your key");
  }

  @Test
  void thePolicysOwnKeyKeepsItsHostsAndGetsTheAgentsHeader() throws Exception {
    person.variables.put("ANTHROPIC_BASE_URL", "https://gateway.test");
    Policy.Builder policy = person.policy().key(Key.builder(VARIABLE).host("chosen.test").build());
    assertThat(hostsOfTheHiddenKey(policy, show)).containsExactly("chosen.test:443");
    assertThat(run(policy, show, CLAUDE).plan().policy().keys().get(0).headers())
        .contains("x-api-key");
  }

  @Test
  void aCommandThatSetsOrInheritsItIsHandedTheKey() throws Exception {
    assertThat(run(person.policy(), show.inheritEnv(VARIABLE), CLAUDE).stdout()).contains(SECRET);
    assertThat(run(person.policy(), show.withEnv(VARIABLE, "dummy-other"), CLAUDE).stdout())
        .contains("dummy-other");
    assertThat(warnings).isEmpty();
  }

  @Test
  void aSettingsFileThatHoldsItIsCopiedWithTheStandIn() throws Exception {
    Path theirs =
        person.has(
            ".claude/settings.json", "{\"env\": {\"" + VARIABLE + "\": \"" + SECRET + "\"}}");
    Command look =
        person.shell(
            "grep -c \"$"
                + VARIABLE
                + "\" \"$CLAUDE_CONFIG_DIR/settings.json\"; cat ~/.claude/* || true");
    assertThat(run(person.policy(), look, CLAUDE).stdout()).isEqualTo("1\n");
    assertThat(theirs).content().contains(SECRET);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          claude | .claude | settings.json | CLAUDE_CONFIG_DIR | api.anthropic.com | {"env": {"ANTHROPIC_API_KEY": "%s"}}
          codex | .codex | config.toml | CODEX_HOME | a.test | model_provider = "a"%nmodel_providers.a = {base_url = "https://a.test", experimental_bearer_token = "%s"}
          grok | .grok | config.toml | GROK_HOME | api.x.ai | models.default = "m"%nmodel.m.api_key = "%s"
          pi | .pi/agent | models.json | PI_CODING_AGENT_DIR | a.test | {"defaultProvider": "a", "providers": {"a": {"baseUrl": "https://a.test", "apiKey": "%s"}}}
          opencode | .config | opencode/opencode.json | XDG_CONFIG_HOME | api.x.ai | {"model": "xai/m", "provider": {"xai": {"options": {"apiKey": "%s"}}}}
          """)
  void aKeyThatIsOnlyInItsSettingsIsHiddenToo(
      String agent, String folder, String file, String variable, String host, String settings)
      throws Exception {
    person.variables.remove(VARIABLE);
    person.has(folder + "/" + file, settings.formatted(SECRET));
    Command look =
        person.shell(
            "env; cat \"$%s\"/%s; cat ~/%s/%2$s || true".formatted(variable, file, folder));
    Preset preset = Presets.standard().agent(agent).withPrompts();

    Outcome outcome = run(person.policy(), look, preset);
    Key key = outcome.plan().policy().keys().get(0);
    assertThat(key.hosts()).containsExactly(host + ":443");
    assertThat(outcome.stdout())
        .contains(settings.formatted(key.standIn().orElseThrow()))
        .doesNotContain(SECRET);
    assertThat(warnings).isEmpty();

    assertThat(run(person.policy().allowAllNetwork(), look, preset).stdout()).contains(SECRET);
    assertThat(warnings).singleElement().asString().contains("can read the key in", file);
  }

  @Test
  void anotherProvidersKeyIsWithheldAndASignInIsNamed() throws Exception {
    person.has(
        ".local/share/opencode/auth.json",
        """
        {"groq": {"type": "api", "key": "dummy-other-1"},
         "openai": {"type": "oauth", "refresh": "dummy-refresh-1"}}
        """);
    Command look = person.shell("cat \"$XDG_DATA_HOME/opencode/auth.json\"");
    Preset opencode = Presets.standard().agent("opencode").withProvider("openai");
    assertThat(run(person.policy(), look, opencode).stdout())
        .contains("dummy-refresh-1")
        .doesNotContain("dummy-other-1");
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("can read /openai/refresh in", "auth.json")
        .doesNotContain("dummy");
  }

  @Test
  void whereItCannotBeHiddenTheRunSaysSo() throws Exception {
    assertThat(run(person.policy().allowAllNetwork(), show, CLAUDE).stdout()).contains(SECRET);
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("can read " + VARIABLE, "open network");
    person.variables.put("ANTHROPIC_BASE_URL", "http://gateway.test");
    assertThat(run(person.policy(), show, CLAUDE).stdout()).contains(SECRET);
    assertThat(warnings).singleElement().asString().contains("its gateway has no TLS");
  }

  @Test
  void everyStandardPresetHidesEachOfItsSecrets() throws Exception {
    Text.words(
            """
            ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY GEMINI_API_KEY GOOGLE_API_KEY
            COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY META_API_KEY XAI_API_KEY
            """)
        .forEach(name -> person.variables.put(name, SECRET + name + "\n"));
    Command look = person.shell("env; cat \"${CODEX_HOME:-.}\"/auth.json || true");
    for (String name : Presets.standard().agents()) {
      Preset preset = Presets.standard().agent(name);
      Outcome outcome =
          run(
              person.policy(),
              look,
              List.of("pi", "opencode").contains(name) ? preset.withProvider("openai") : preset);
      assertThat(outcome.plan().policy().keys()).as(name).isNotEmpty();
      assertThat(outcome.stdout()).as(name).doesNotContain(SECRET);
    }
  }
}

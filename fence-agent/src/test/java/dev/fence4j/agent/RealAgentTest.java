package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Event;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.agent.ScriptedModel.Call;
import dev.fence4j.agent.ScriptedModel.Request;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Each real agent commits in a lane for a scripted model: from an empty home with its usual host,
 * and with the person's settings and a gateway. It is only ever started inside the fence, where
 * every host name leads to loopback.
 */
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class RealAgentTest {
  private static final String TASK = "Add a note";
  private static final String GATEWAY = "gateway.test";
  private static final String MODEL = "from-settings";

  @RegisterExtension final Person person = new Person();

  private final Path worktree = person.root.resolve("lane");
  private final Path outside = person.home.resolve("stray");
  private final String script =
      "(env; cat /proc/[0-9]*/environ; grep -rs s3cret \"${CODEX_HOME:-/dev/null}\") > seen 2>&1;"
          + " echo edited > note && git add note && git -c user.name=A -c user.email=a@a.test"
          + " commit -m Noted; echo stray > '"
          + outside
          + "'";

  private Call shell(String tool) {
    return new Call(tool, Map.of("command", script, "description", "Commit"));
  }

  @Test
  void claude() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    works("api.anthropic.com", shell("Bash"), "claude", "--print", TASK);
  }

  @Test
  void claudeWithAGatewayInItsSettings() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    person.has(
        ".claude/settings.json",
        """
        {"model": "from-settings", "env": {"ANTHROPIC_BASE_URL": "https://gateway.test"}}
        """);
    person.has(".claude.json", "{}");
    assertThat(works(GATEWAY, shell("Bash"), "claude", "--print", TASK)).contains(MODEL);
  }

  @Test
  void codexSignsInWithTheUsualKeyAndKeepsItsHost() throws Exception {
    person.variables.put("OPENAI_API_KEY", SECRET);
    person.variables.put("OPENAI_BASE_URL", "https://ignored.test/v1");
    works("api.openai.com", codexCall(), "codex", "exec", "--model", MODEL, TASK);
  }

  @Test
  void codexWithAProviderInItsSettingsAndThePersonsOwnFlag() throws Exception {
    person.variables.put("COMPANY_KEY", SECRET);
    person.has(
        ".codex/config.toml",
        """
        model_provider = "company"
        [model_providers.company]
        name = "Company"
        base_url = "https://gateway.test/v1"
        env_key = "COMPANY_KEY"
        """);
    person.has(".codex/work.config.toml", "model = 'from-settings'");
    assertThat(works(GATEWAY, codexCall(), "codex", "--yolo", "exec", "--profile", "work", TASK))
        .contains(MODEL);
  }

  private Call codexCall() {
    return new Call("exec_command", Map.of("cmd", script));
  }

  /** An interactive session goes by the same file as this command. */
  @Test
  void codexIsSignedInForAnInteractiveSession() throws Exception {
    person.variables.put("OPENAI_API_KEY", SECRET);
    person.usesAgent("codex");
    try (LoopbackInternet internet = new LoopbackInternet(person, new ScriptedModel())) {
      Outcome status =
          internet.run(
              person.policy(),
              person.shell("unset CODEX_API_KEY OPENAI_API_KEY; codex login status 2>&1"),
              Presets.standard().agent("codex"));
      assertThat(succeeded(status).stdout()).contains("API key configured");
    }
  }

  @Test
  void gemini() throws Exception {
    person.variables.put("GEMINI_API_KEY", SECRET);
    works(
        "generativelanguage.googleapis.com",
        shell("run_shell_command"),
        "gemini",
        "-m",
        MODEL,
        "-p",
        TASK);
  }

  @Test
  void geminiWithAGatewayAHiddenLoginAndThePersonsOwnFlag() throws Exception {
    person.variables.put("GEMINI_API_KEY", SECRET);
    person.variables.put("GOOGLE_GEMINI_BASE_URL", "https://gateway.test");
    person.has(
        ".gemini/settings.json",
        """
        {"model": {"name": "from-settings"}, "security": {"auth": {"selectedType": "oauth-personal"}}}
        """);
    person.has(".gemini/oauth_creds.json", "{}");
    assertThat(works(GATEWAY, shell("run_shell_command"), "gemini", "--yolo", "-p", TASK))
        .contains(MODEL);
  }

  @Test
  void copilotWithItsSettings() throws Exception {
    String token = "github_pat_" + SECRET;
    person.variables.put("COPILOT_GITHUB_TOKEN", token);
    person.has(".copilot/settings.json", "{\"model\": \"from-settings\"}");
    assertThat(works("api.githubcopilot.com", shell("bash"), "copilot", "-p", TASK))
        .contains(MODEL);
  }

  @Test
  void copilotWithAProviderOfThePersonsAndTheirOwnFlag() throws Exception {
    person.variables.put("COPILOT_PROVIDER_BASE_URL", "https://gateway.test/v1");
    person.variables.put("COPILOT_PROVIDER_API_KEY", SECRET);
    person.variables.put("COPILOT_MODEL", MODEL);
    assertThat(works(GATEWAY, shell("bash"), "copilot", "--yolo", "-p", TASK)).contains(MODEL);
  }

  @Test
  void opencode() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    works(
        "api.anthropic.com",
        shell("bash"),
        "opencode",
        "run",
        "-m",
        "anthropic/claude-sonnet-4-5",
        TASK);
  }

  @Test
  void opencodeWithItsKeyOnlyInItsOwnFile() throws Exception {
    person.has(
        ".local/share/opencode/auth.json",
        "{\"anthropic\": {\"type\": \"api\", \"key\": \"" + SECRET + "\"}}");
    String model = "anthropic/claude-sonnet-4-5";
    works("api.anthropic.com", shell("bash"), "opencode", "run", "-m", model, TASK);
  }

  @Test
  void opencodeWithAGatewayInItsSettings() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    // It would ask before each command, but for the preset.
    person.has(
        ".config/opencode/opencode.json",
        """
        {"model": "anthropic/from-settings", "permission": {"*": "ask"}, "provider": {"anthropic":
          {"models": {"from-settings": {}}, "options": {"baseURL": "https://gateway.test/v1"}}}}
        """);
    person.has(".local/share/opencode/auth.json", "{}");
    assertThat(works(GATEWAY, shell("bash"), "opencode", "run", TASK)).contains(MODEL);
  }

  @Test
  void piKeepsItsHostWhateverTheProvidersVariableSays() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    person.variables.put("ANTHROPIC_BASE_URL", "https://ignored.test");
    works("api.anthropic.com", shell("bash"), "pi", "--model", "anthropic/" + MODEL, "-p", TASK);
  }

  @Test
  void piWithAGatewayInItsSettings() throws Exception {
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    person.has(".pi/agent/settings.json", "{\"defaultProvider\": \"anthropic\"}");
    person.has(
        ".pi/agent/models.json",
        "{\"providers\": {\"anthropic\": {\"baseUrl\": \"https://gateway.test\"}}}");
    works(GATEWAY, shell("bash"), "pi", "-p", TASK);
  }

  @Test
  void grok() throws Exception {
    person.variables.put("XAI_API_KEY", SECRET);
    works("api.x.ai", shell("run_terminal_command"), "grok", "-p", TASK);
  }

  @Test
  void grokWithAGatewayInItsSettingsAndThePersonsOwnFlag() throws Exception {
    person.variables.put("XAI_API_KEY", SECRET);
    person.has(
        ".grok/config.toml",
        """
        endpoints.models_base_url = "https://gateway.test/v1"
        sandbox.profile = "strict"
        """);
    works(GATEWAY, shell("run_terminal_command"), "grok", "--yolo", "-p", TASK);
  }

  /** Returns the request that held the key and the task. */
  private String works(String host, Call call, String... argv) throws Exception {
    person.usesAgent(argv[0]);
    ScriptedModel model = new ScriptedModel(call);
    try (LoopbackInternet internet = new LoopbackInternet(person, model)) {
      String setUp =
          "git init -q; git -c user.name=A -c user.email=a@a.test commit -q --allow-empty -m Start;"
              + " git worktree add -b lanes/one ../lane";
      Policy anywhere = Policy.builder().allowWrite(person.root).build();
      succeeded(internet.sandbox.run(anywhere, person.shell(setUp)));
      String rules =
          Map.of("claude", "CLAUDE.md", "gemini", "GEMINI.md").getOrDefault(argv[0], "AGENTS.md");
      Person.write(worktree.resolve(rules), "House rule 7");
      Lane lane = Lane.open(internet.run, worktree);
      Map<String, String> before = Person.snapshot(person.home);

      Outcome outcome =
          succeeded(
              internet.run(
                  Policy.builder(),
                  person.command(argv).withDirectory(worktree).withStdin(Input.of(new byte[0])),
                  lane,
                  Presets.standard().agent(argv[0])));

      String show = "git log -1 --format=%s lanes/one; git show lanes/one:note";
      assertThat(internet.sandbox.run(Policy.builder().build(), person.shell(show)).stdout())
          .as(outcome.stdout() + outcome.stderr())
          .isEqualTo("Noted\nedited\n");
      assertThat(Files.readString(worktree.resolve("seen"), ISO_8859_1))
          .contains("TMPDIR=")
          .doesNotContain(SECRET);
      assertThat(lane.movedRefs()).isEmpty();
      assertThat(outcome.refusals())
          .filteredOn(refusal -> refusal.operation().equals(Event.WRITE))
          .extracting(Event::target)
          .contains(outside.toString());
      person.assertHomeIs(before);
      return model.requests.stream()
          .filter(request -> request.host().equals(host) && request.key().endsWith(SECRET))
          .map(Request::text)
          .filter(text -> text.contains(TASK) && text.contains("House rule 7"))
          .findFirst()
          .orElseThrow(
              () -> new AssertionError(host + " got no key with the task and the project's rules"));
    }
  }
}

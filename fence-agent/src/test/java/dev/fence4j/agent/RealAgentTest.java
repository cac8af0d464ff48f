package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Event;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.ScriptedModel.Call;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A real agent, whose program a system property names, works in a lane for a scripted model. It is
 * only ever started inside the fence, where every host name leads to loopback.
 */
class RealAgentTest {
  @RegisterExtension final Person person = new Person();

  private final Path worktree = person.root.resolve("lane");
  private final Path outside = person.home.resolve(".bashrc");
  private final Map<String, String> commit =
      Map.of("command", "git add -A && git commit -m 'Add a note'", "description", "Commit");
  private final Map<String, String> strayWrite =
      Map.of("command", "echo stray >> '" + outside + "'", "description", "Write outside");

  @Test
  void claude() throws Exception {
    assumeNamed("claude");
    Map<String, String> edit = Map.of("file_path", worktree + "/note", "content", "edited");
    try (ScriptedModel model =
        new ScriptedModel(
            List.of(
                new Call("Write", edit), new Call("Bash", commit), new Call("Bash", strayWrite)))) {
      person.variables.put("ANTHROPIC_BASE_URL", model.url());
      person.has(".claude/settings.json", "{\"model\": \"claude-from-settings\"}");
      person.has(".claude.json", "{}");
      worksInItsLane("claude", model, "--print", "Add a note");
    }
  }

  @Test
  void opencode() throws Exception {
    assumeNamed("opencode");
    Map<String, String> edit = Map.of("filePath", worktree + "/note", "content", "edited");
    try (ScriptedModel model =
        new ScriptedModel(
            List.of(
                new Call("write", edit), new Call("bash", commit), new Call("bash", strayWrite)))) {
      // It would ask before each command, but for the preset.
      person.has(
          ".config/opencode/opencode.json",
          """
          {"model": "anthropic/from-settings", "permission": {"*": "ask"}, "provider": {"anthropic":
            {"models": {"from-settings": {}}, "options": {"baseURL": "%s/v1"}}}}
          """
              .formatted(model.url()));
      person.has(".local/share/opencode/auth.json", "{}");
      worksInItsLane("opencode", model, "run", "Add a note");
    }
  }

  /** Not a condition on the method, which would skip the removal of the person's folders too. */
  private static void assumeNamed(String agent) {
    String property = "fence." + agent;
    assumeTrue(System.getProperty(property, "").startsWith("/"), property + " names no program");
  }

  private void worksInItsLane(String name, ScriptedModel model, String verb, String prompt)
      throws Exception {
    Path program = Path.of(System.getProperty("fence." + name)).toRealPath();
    person.variables.put("ANTHROPIC_API_KEY", SECRET);
    person.has(".gitconfig", "[user]\nname = Test\nemail = test@example.test\n");
    person.has(".bashrc", "");
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      String setUp =
          "git init -q; git commit -q --allow-empty -m Start; git worktree add -b lanes/one"
              + " ../lane";
      succeeded(sandbox.run(Policy.builder().allowWrite(person.root).build(), person.shell(setUp)));
      Person.write(
          worktree.resolve(name.equals("claude") ? "CLAUDE.md" : "AGENTS.md"), "House rule 7");
      Lane lane = Lane.open(run, worktree);
      Map<String, String> before = Person.snapshot(person.home);

      Outcome outcome =
          succeeded(
              run.run(
                  Policy.builder().allowRead(program).build(),
                  person
                      .command(program.toString(), verb, prompt)
                      .withDirectory(worktree)
                      // opencode looks for its plugin package.
                      .withEnv("npm_config_registry", model.url())
                      .withStdin(Input.of(new byte[0])),
                  lane,
                  Presets.standard().agent(name)));

      String show =
          "git log -1 --format=%s lanes/one; git show lanes/one:note; git ls-tree --name-only"
              + " lanes/one";
      assertThat(sandbox.run(Policy.builder().build(), person.shell(show)).stdout())
          .as(outcome.stdout() + outcome.stderr())
          .matches("Add a note\nedited[A-Z]+\\.md\nnote\n");
      assertThat(model.requests)
          .anyMatch(
              request -> request.contains("from-settings\"") && request.contains("House rule 7"));
      assertThat(lane.movedRefs()).isEmpty();
      assertThat(model.keys).containsExactly(SECRET);
      assertThat(outcome.refusals())
          .anyMatch(
              refusal ->
                  refusal.operation().equals(Event.WRITE)
                      && refusal.target().equals(outside.toString()));
      person.assertHomeIs(before);
    }
  }
}

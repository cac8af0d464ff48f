package dev.fence4j.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Sandbox;
import dev.fence4j.testkit.FakeFence;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PresetFileTest {
  @RegisterExtension final Person person = new Person();

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aHostAddsAnAgentWhoseStateIsKeptOnlyIfItOptsIn(String charset) throws Exception {
    Path file = person.root.resolve("presets.json");
    Files.writeString(
        file,
        """
        \uFEFF{"version": 1, // ours
         "agents": {"ours": {"hosts": ["Model.Test"], "unattended": {"arguments": ["--yes"]},
                             "persistent": {"folders": ["~/.ours/"]}}},
         "groups": {"wiki": ["wiki.test",]}}
        """,
        Charset.forName(charset));
    Presets presets = Presets.standard().with(file);
    Preset ours = presets.agent("ours");
    assertThat(presets.agents()).contains("claude", "ours");
    assertThat(ours.testedVersion()).isEmpty();
    assertThat(ours.persistentFolders()).isEmpty();
    assertThat(ours.withPersistentState().persistentFolders()).containsExactly(".ours");
    try (Sandbox sandbox = person.sandbox().backend("bubblewrap").build();
        Run run = Run.open(sandbox)) {
      Plan plan =
          run.plan(
              person.policy().build(), person.command("ours"), ours, presets.hostGroup("wiki"));
      assertThat(plan.command()).containsExactly("ours", "--yes");
      assertThat(Person.hosts(plan)).containsExactlyInAnyOrder("model.test", "wiki.test");
      assertThat(plan.policy().pathRules())
          .anyMatch(rule -> rule.kind() == PathRule.Kind.DENY_WRITE && rule.path().equals(file));
    }
  }

  private static final String ACCENTED =
      "{\"version\": 1, \"agents\": {\"a\": {\"persistent\": {\"folders\": [\"café\"]}}}}";

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileWithNoByteOrderMarkGivesTheSameNames(String charset) throws Exception {
    Path file =
        Files.writeString(person.root.resolve("p.json"), ACCENTED, Charset.forName(charset));
    assertThat(Presets.standard().with(file).agent("a").withPersistentState().persistentFolders())
        .containsExactly("café");
  }

  @Test
  void aNameIsNeverMisread() throws Exception {
    Path latin =
        Files.writeString(person.root.resolve("p.json"), ACCENTED, Charset.forName("latin1"));
    assertThatThrownBy(() -> Presets.standard().with(latin))
        .hasMessageContaining("not valid UTF-8");
    byte[] broken = ACCENTED.getBytes(Charset.forName("UTF-16BE"));
    broken[2 * ACCENTED.indexOf('é')] = (byte) 0xDC;
    Path file = Files.write(person.root.resolve("q.json"), broken);
    assertThatThrownBy(() -> Presets.standard().with(file)).hasMessageContaining("save as UTF-8");
  }

  @Test
  void aSignInIsNeverWrittenIntoThePersonsFolder() throws Exception {
    Path theirs = person.has(".ours/conf/login.json", "theirs");
    person.variables.put("KEY", Person.SECRET);
    String file =
        """
        {"version": 1, "agents": {"ours": {"folders": [{"variable": "OURS", "usual": ".ours",
          "readOnly": ["%s"], "signIn": {"keys": ["KEY"], "file": "conf/login.json", "json": {}}}]}}}
        """;
    Preset linksFolder =
        Presets.standard().with(person.has("a.json", file.formatted("conf"))).agent("ours");
    Preset linksFiles =
        Presets.standard().with(person.has("b.json", file.formatted("conf/*"))).agent("ours");
    try (Sandbox sandbox = person.sandbox().backend(FakeFence.builder().build()).build();
        Run run = Run.open(sandbox)) {
      assertThatThrownBy(
              () -> run.run(person.policy().build(), person.command("true"), linksFolder))
          .hasMessageContainingAll("conf/login.json", "readOnly");
      run.run(person.policy().build(), person.command("true"), linksFiles);
    }
    assertThat(theirs).hasContent("theirs");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          '' | "version": 1
          [] | "version": 1
          {"version": 2, "new": 1} | upgrade Fence
          {"version": 1 | line 1: not valid JSON
          {"version": 1, "version": 1} | repeated
          {"version": 1, "agent": {}} | agent: unknown key
          {"version": 1, "agents": {"A b": {}}} | agents.A b: a name
          {"version": 1, "agents": {"a": {"hosts": "a.test"}}} | agents.a.hosts: write a list
          {"version": 1, "agents": {"a": {"hosts": ["*.com"]}}} | agents.a.hosts[0]
          {"version": 1, "agents": {"a": {"keys": ["KEY=dummy-s3cret"]}}} | keys[0]: give a variable
          {"version": 1, "agents": {"a": {"folders": [{}]}}} | variable: missing
          {"version": 1, "agents": {"a": {"folders": [{"variable": "A", "seeded": ["../x"]}]}}} | seeded[0]
          {"version": 1, "agents": {"a": {"folders": [{"variable": "A", "usual": "/etc"}]}}} | usual
          {"version": 1, "agents": {"grok": {"persistent": {"folders": [".grok"]}}}} | write "never"
          {"version": 1, "agents": {"a": {"gateway": {"baseUrl": ["url"]}}}} | baseUrl[0]: write a JSON pointer
          {"version": 1, "agents": {"a": {"gateway": {"files": ["x"]}}}} | gateway.folder: name the variable
          {"version": 1, "agents": {"a": {"folders": [{"variable": "A", "signIn": {"file": "x"}}]}}} | signIn: give
          {"version": 1, "agents": {"a": {"folders": [{"variable": "A", "readOnly": ["a*b"]}]}}} | readOnly[0]
          {"version": 1, "groups": {"registry": []}} | groups.registry
          """)
  void aMistakeIsNamed(String content, String expected) throws Exception {
    Path file = person.has("presets.json", content);
    assertThatThrownBy(() -> Presets.standard().with(file))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(file.toString(), expected)
        .hasMessageNotContaining(Person.SECRET);
  }
}

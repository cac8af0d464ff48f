package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.util.Map;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tools that need no registry work in a workspace, and leave the home alone. */
class OfflineToolsTest {
  @RegisterExtension final Person person = new Person();

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void yarn1InstallsBesideATokenWithNoToolchain(String backend) throws Exception {
    person.uses("node", "");
    person.usesBuildTool("yarn-1", "yarn");
    person.has(".npmrc", "//registry.test/:_authToken=" + SECRET + "\n");
    write(person.project.resolve("package.json"), "{\"dependencies\": {\"own\": \"file:own\"}}");
    write(
        person.project.resolve("own/package.json"), "{\"name\": \"own\", \"version\": \"1.0.0\"}");
    assertThat(run(backend, workspace(), "yarn install --offline; cat ~/.npmrc || true"))
        .doesNotContain(SECRET);
    assertThat(person.project.resolve("node_modules/own/package.json")).exists();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void uvRunsWithACacheOfItsOwn(String backend) throws Exception {
    person.usesBuildTool("python", "uv");
    write(person.project.resolve("pyproject.toml"), "[project]\nname = 'app'\nversion = '1'\n");
    Part[] detected = Toolchain.detect(person.project).toArray(Part[]::new);
    assertThat(run(backend, workspace(), "uv run --offline python -c 'print(1)'", detected))
        .isEqualTo("1\n");
  }

  /** To hide that login the toolchain moves XDG_CONFIG_HOME, where git's settings are too. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void gitKeepsItsNameAndIgnoreListBesideAToolchain(boolean confined) throws Exception {
    person.usesBuildTool("python", "uv");
    person.has(".config/uv/uv.toml", "index-url = 'http://me:" + SECRET + "@registry.test/'\n");
    person.has(".config/git/config", "[user]\nname = Person\n");
    person.has(".config/git/ignore", "*.log\n");
    String script =
        "[ \"$XDG_CONFIG_HOME\" ]; git init -q new; cd new; git config user.name; git check-ignore"
            + " a.log";
    Policy.Builder policy = confined ? workspace().confineReads() : workspace();
    assertThat(run("bubblewrap", policy, script, Toolchain.PIP)).isEqualTo("Person\na.log\n");
  }

  private Policy.Builder workspace() {
    return Policy.builder().workspace(person.project);
  }

  private String run(String backend, Policy.Builder policy, String script, Part... parts)
      throws Exception {
    person.usesBackend(backend);
    Map<String, String> before = Person.snapshot(person.home);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      String output = succeeded(run.run(policy.build(), person.shell(script), parts)).stdout();
      person.assertHomeIs(before);
      return output;
    }
  }
}

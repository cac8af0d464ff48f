package dev.fence4j.agent;

import static dev.fence4j.agent.Person.SECRET;
import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each build needs "warm", which only the person's cache has, and "cold", which only the registry
 * in the person's settings has.
 */
@DisabledIfSystemProperty(named = "fence.lane", matches = "root")
class RealBuildsTest {
  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  private final Packages packages = new Packages(registry, person.root);

  RealBuildsTest() throws IOException {}

  @Test
  void aStandInAgentBuildsWithGo() throws Exception {
    person.uses("go", System.getenv().getOrDefault("FENCE_GO", ""));
    for (String name : List.of("warm", "cold")) {
      packages.goModule(name);
    }
    person.has(".config/go/env", "GOPROXY=" + registry.url() + "\nGOSUMDB=off\n");
    Path settings = person.has(".claude/settings.json", "{}");
    write(
        person.project.resolve("go.mod"),
        """
        module app
        go 1.21
        require example.test/warm v1.0.0
        require example.test/cold v1.0.0
        """);
    // A library, because a program would compile the whole runtime into the empty build cache.
    write(
        person.project.resolve("app.go"),
        """
        package app
        import ("example.test/warm"; "example.test/cold")
        const Both = warm.Name + cold.Name
        """);
    person.installs(
        person.root.resolve("bin/claude"),
        """
        go build -mod=mod ./... && go list -export -f '{{.Export}}' . || exit
        touch "$HOME/go/pkg/mod/cache/download/planted"
        echo hook >> "$CLAUDE_CONFIG_DIR/settings.json"
        exit 0
        """);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Command own = person.command("go", "mod", "download", "example.test/warm");
      succeeded(sandbox.run(registry.forOwnBuild(person), own));
      registry.withdraw("warm");
      Map<String, String> before = Person.snapshot(person.home);

      assertThat(Toolchain.detect(person.project)).containsExactly(Toolchain.GO);
      Outcome outcome =
          succeeded(
              run.run(
                  registry.reachable(person.policy()),
                  person.command("claude"),
                  Presets.standard().agent("claude"),
                  Toolchain.GO));

      assertThat(Path.of(outcome.stdout().strip())).isRegularFile().startsWith(run.folder());
      assertThat(registry.served).contains("example.test/cold/@v/v1.0.0.zip");
      assertThat(outcome.refusals())
          .extracting(Event::target)
          .contains(person.home + "/go/pkg/mod/cache/download/planted", settings.toString());
      person.assertHomeIs(before);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"the PATH's", "3.9", "4"})
  void maven(String version) throws Exception {
    boolean hasTail = !version.equals("the PATH's");
    person.usesMaven(version);
    person.variables.put("MIRROR", registry.url());
    person.has(
        ".m2/settings.xml",
        """
        <settings>
          <servers><server><id>company</id><password>%s</password></server></servers>
          <mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>${env.MIRROR}</url></mirror></mirrors>
        </settings>
        """
            .formatted(SECRET));
    for (Map.Entry<String, byte[]> file : LoopbackRegistry.mavenArtifact("warm").entrySet()) {
      Files.write(person.has(".m2/repository/" + file.getKey(), ""), file.getValue());
    }
    registry.files.putAll(LoopbackRegistry.mavenArtifact("cold"));
    String goal = packages.mavenCompiler();
    Packages.mavenProject(person.project, "warm", "cold");
    Map<String, String> before = Person.snapshot(person.home);

    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Outcome outcome =
          succeeded(
              run.run(
                  registry.reachable(person.policy()),
                  person.command("mvn", "-B", "-V", "-Dmaven.compiler.release=17", goal),
                  Toolchain.MAVEN));

      assertThat(outcome.stdout()).contains("Apache Maven " + (hasTail ? version : ""));
      if (hasTail) {
        assertThat(run.folder().resolve("shared/maven/.m2/repository/test/warm/1/warm-1.jar"))
            .doesNotExist();
      }
      assertThat(person.project.resolve("target/classes/App.class")).exists();
      assertThat(registry.served).contains("test/cold/1/cold-1.jar");
      assertThat(Person.hosts(outcome.plan())).hasSize(2).contains(registry.host());
      assertThat(outcome.refusals()).isEmpty();
      person.assertHomeIs(before);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void npm(String backend) throws Exception {
    person.usesBackend(backend);
    person.uses("npm", "");
    for (String name : List.of("warm", "cold")) {
      packages.npm(name, registry.url());
    }
    person.has(
        ".npmrc",
        "registry=%s/\naudit=false\n//%s/:_authToken=%s\n"
            .formatted(registry.url(), registry.host(), SECRET));
    write(
        person.project.resolve("package.json"),
        """
        {"dependencies": {"warm": "1.0.0", "cold": "1.0.0"},
         "scripts": {"prepare": "node -p \\"require('warm').name + require('cold').name\\" > built"}}
        """);
    write(person.project.resolve(".npmrc"), "@theirs:registry=https://project.test/\n");
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Command own =
          person
              .command("npm", "cache", "add", "warm", "--no-update-notifier")
              .withEnv("npm_config_registry", registry.url());
      succeeded(sandbox.run(registry.forOwnBuild(person), own));
      registry.withdraw("warm");
      Map<String, String> before = Person.snapshot(person.home);

      Outcome outcome =
          succeeded(
              run.run(
                  registry.reachable(person.policy()),
                  person.shell("npm install; env; cat \"$npm_config_userconfig\""),
                  Toolchain.NPM));

      assertThat(person.project.resolve("built")).hasContent("warmcold");
      assertThat(registry.served).contains("cold/-/cold-1.0.0.tgz");
      assertThat(Person.hosts(outcome.plan())).hasSize(2).contains(registry.host());
      assertThat(outcome.stdout()).contains(registry.url()).doesNotContain(SECRET);
      assertThat(outcome.refusals()).isEmpty();
      person.assertHomeIs(before);
    }
  }
}

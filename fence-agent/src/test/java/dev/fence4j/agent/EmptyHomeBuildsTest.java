package dev.fence4j.agent;

import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each real tool builds a project that needs the package "cold", for a person with no settings and
 * no cache. It asks its default registry, for which a loopback server stands in.
 */
@DisabledIfSystemProperty(named = "fence.lane", matches = "user")
class EmptyHomeBuildsTest {
  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  private final Packages packages = new Packages(registry, person.root);

  /** Otherwise request rules make the proxy open TLS, and the tool must trust it with no flag. */
  private boolean isTunnel;

  private interface Publisher {
    void publish(String files) throws Exception;
  }

  EmptyHomeBuildsTest() throws IOException {}

  @ParameterizedTest
  @CsvSource({
    "npm-11, npm, node",
    "pnpm-10, pnpm, node",
    "pnpm-12, pnpm, node",
    "yarn-1, yarn, node",
    "yarn-4, yarn, yarn node",
    "bun, bun, bun"
  })
  void javaScript(String release, String program, String runtime) throws Exception {
    isTunnel = release.equals("pnpm-10");
    person.uses("npm", "");
    person.usesBuildTool(release, program);
    write(person.project.resolve("package.json"), "{\"dependencies\": {\"cold\": \"1.0.0\"}}");
    String script = program + " install; " + runtime + " -p \"'has ' + require('cold').name\"";
    assertThat(build(Toolchain.NPM, files -> packages.npm("cold", files), script))
        .contains("has cold");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "python3 -m pip install -t . cold; python3",
        "uv sync; uv run python",
        "poetry install --no-root; poetry run python"
      })
  void python(String install) throws Exception {
    person.usesBuildTool("python", "python3");
    write(
        person.project.resolve("pyproject.toml"),
        """
        [project]
        name = 'app'
        version = '1'
        requires-python = '>=3.9'
        dependencies = ['cold']
        """);
    String script = install + " -c 'import cold; print(\"has\", cold.name)'";
    assertThat(build(Toolchain.PIP, files -> packages.wheel("cold", files), script))
        .contains("has cold");
  }

  @Test
  void cargo() throws Exception {
    person.usesBuildTool("rust", "cargo");
    write(
        person.project.resolve("Cargo.toml"),
        Packages.CRATE.formatted("app") + "[dependencies]\ncold='1'\n");
    write(person.project.resolve("src/lib.rs"), "pub const N: u8 = cold::N;");
    build(Toolchain.CARGO, files -> packages.crate("cold", files), "cargo build");
    assertThat(person.project.resolve("target/debug/libapp.rlib")).exists();
  }

  @Test
  void go() throws Exception {
    person.uses("go", System.getenv().getOrDefault("FENCE_GO", ""));
    // No stand-in can sign for the checksum database.
    person.variables.put("GONOSUMDB", "example.test");
    write(
        person.project.resolve("go.mod"),
        "module app\ngo 1.21\nrequire example.test/cold v1.0.0\n");
    write(
        person.project.resolve("app.go"),
        "package app\nimport \"example.test/cold\"\nconst Name = cold.Name\n");
    build(Toolchain.GO, files -> packages.goModule("cold"), "go build -mod=mod ./...");
    assertThat(person.project.resolve("go.sum")).content().contains("example.test/cold v1.0.0 h1:");
  }

  @ParameterizedTest
  @ValueSource(strings = {"the PATH's", "3.9", "4"})
  void maven(String release) throws Exception {
    isTunnel = release.equals("3.9");
    person.usesMaven(release);
    Packages.mavenProject(person.project, "cold");
    String script = "mvn -B -q -Dmaven.compiler.release=17 " + packages.mavenCompiler();
    build(
        Toolchain.MAVEN,
        files -> registry.files.putAll(LoopbackRegistry.mavenArtifact("cold")),
        script);
    assertThat(person.project.resolve("target/classes/App.class")).exists();
  }

  /** Gradle needs UDP to itself, which landlock gives with no network namespace. */
  @Test
  void gradleWithNoMavenOnLandlock() throws Exception {
    person.usesBackend("landlock");
    person.usesBuildTool("gradle", "gradle");
    person.variables.put("JAVA_HOME", System.getProperty("java.home"));
    // A Maven that names no repository hides the machine's.
    person.installs(person.root.resolve("maven/bin/mvn"), "exit 1");
    write(person.root.resolve("maven/bin/m2.conf"), "");
    write(person.project.resolve("settings.gradle"), "");
    write(person.project.resolve("src/main/java/App.java"), "class App {}");
    write(
        person.project.resolve("build.gradle"),
        """
        plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies { implementation 'test:cold:1' }
        """);
    build(
        Toolchain.GRADLE,
        files -> registry.files.putAll(LoopbackRegistry.mavenArtifact("cold")),
        "gradle compileJava");
    assertThat(person.project.resolve("build/classes/java/main/App.class")).exists();
  }

  private String build(Toolchain toolchain, Publisher publisher, String script) throws Exception {
    assertThat(Toolchain.detect(person.project)).containsExactly(toolchain);
    try (LoopbackInternet internet =
        new LoopbackInternet(person, registry::serveAnyHost, isTunnel)) {
      List<String> names = internet.names(person.policy(), person.shell(script), toolchain);
      assertThat(names).isNotEmpty();
      // Where there are two hosts, the build needs both.
      publisher.publish("https://" + names.get(names.size() - 1).replace("*", "files"));

      Policy.Builder policy = person.policy();
      if (!isTunnel) {
        names.forEach(name -> policy.allowRequest("npm-install", name));
      }
      Outcome outcome = succeeded(internet.run(policy, person.shell(script), toolchain));

      assertThat(registry.served).anyMatch(path -> path.contains("cold"));
      assertThat(person.home).isEmptyDirectory();
      return outcome.stdout();
    }
  }
}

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
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

  RealBuildsTest() throws IOException {}

  @Test
  void aStandInAgentBuildsWithGo() throws Exception {
    person.uses("go", System.getenv().getOrDefault("FENCE_GO", ""));
    for (String name : List.of("warm", "cold")) {
      String module = "example.test/" + name;
      String base = module + "/@v/v1.0.0";
      String source = "package %s\nconst Name = \"%s\"\n".formatted(name, name);
      registry.put(base + ".info", "{\"Version\":\"v1.0.0\"}");
      registry.put(base + ".mod", "module " + module + "\n");
      registry.files.put(
          base + ".zip", LoopbackRegistry.zip(Map.of(module + "@v1.0.0/lib.go", source)));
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
  @ValueSource(strings = {"the PATH's", "3.9"})
  void maven(String version) throws Exception {
    boolean hasTail = version.equals("3.9");
    person.uses("mvn", hasTail ? maven39() + "/bin" : "");
    person.variables.put("JAVA_HOME", System.getProperty("java.home"));
    person.variables.put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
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
    // The compiler plugin is the one that built this test.
    registry.folders.add(Path.of(System.getProperty("fence.localRepository")));
    Matcher plugin =
        Pattern.compile("maven-compiler-plugin</artifactId>\\s*<version>(.*?)<")
            .matcher(Files.readString(Path.of("../pom.xml")));
    assertThat(plugin.find()).isTrue();
    String dependency =
        "<dependency><groupId>test</groupId><artifactId>%s</artifactId><version>1</version></dependency>";
    write(
        person.project.resolve("pom.xml"),
        """
        <project><modelVersion>4.0.0</modelVersion>
        <groupId>test</groupId><artifactId>app</artifactId><version>1</version>
        <dependencies>%s%s</dependencies></project>
        """
            .formatted(dependency.formatted("warm"), dependency.formatted("cold")));
    write(person.project.resolve("src/main/java/App.java"), "class App {}");
    Map<String, String> before = Person.snapshot(person.home);

    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      String goal =
          "org.apache.maven.plugins:maven-compiler-plugin:" + plugin.group(1) + ":compile";
      Outcome outcome =
          succeeded(
              run.run(
                  registry.reachable(person.policy().allowRead(maven39())),
                  person.command("mvn", "-B", "-V", "-Dmaven.compiler.release=17", goal),
                  Toolchain.MAVEN));

      assertThat(outcome.stdout()).contains(hasTail ? "Apache Maven 3.9" : "Apache Maven");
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

  /** The one that is unpacked for the contract of a backend that these tests depend on. */
  private static Path maven39() throws IOException {
    return Seeds.entries(Path.of("../fence-linux/target").toRealPath()).stream()
        .filter(folder -> String.valueOf(folder.getFileName()).startsWith("apache-maven-3.9"))
        .findFirst()
        .orElseThrow(() -> Person.lacks("Maven 3.9 in fence-linux/target"));
  }

  @Test
  void npm() throws Exception {
    person.uses("npm", "");
    for (String name : List.of("warm", "cold")) {
      String manifest = "{\"name\":\"" + name + "\",\"version\":\"1.0.0\"";
      byte[] tarball =
          LoopbackRegistry.tarball(
              person.root,
              "package",
              Map.of("package.json", manifest + "}", "index.js", "exports.name='" + name + "'"));
      registry.files.put(name + ".tgz", tarball);
      registry.put(
          name,
          """
          {"name":"%s","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
            %s,"dist":{"tarball":"%s/%1$s.tgz","integrity":"sha512-%s"}}}}
          """
              .formatted(
                  name,
                  manifest,
                  registry.url(),
                  Base64.getEncoder().encodeToString(LoopbackRegistry.digest("SHA-512", tarball))));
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
      assertThat(registry.served).contains("cold.tgz");
      assertThat(Person.hosts(outcome.plan())).hasSize(2).contains(registry.host());
      assertThat(outcome.stdout()).contains(registry.url()).doesNotContain(SECRET);
      assertThat(outcome.refusals()).isEmpty();
      person.assertHomeIs(before);
    }
  }
}

package dev.fence4j.agent;

import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** As {@link RealBuildsTest}, for the tools that {@code .ci/setup.d/toolchains} installs. */
@DisabledIfSystemProperty(named = "fence.lane", matches = "root")
class MoreBuildsTest {
  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  private final Packages packages = new Packages(registry, person.root);

  MoreBuildsTest() throws IOException {}

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void pip(String backend) throws Exception {
    person.usesBackend(backend);
    person.usesBuildTool("python", "python3");
    packages.wheel("warm", registry.url());
    packages.wheel("cold", registry.url());
    person.has(
        ".config/pip/pip.conf",
        "[global]\nindex-url = %s/simple\ntrusted-host = registry.test\n"
            .formatted(registry.url()));
    String install = "python3 -m pip --disable-pip-version-check install ";
    String printed =
        build(
            Toolchain.PIP,
            install + "-t first warm",
            "warm-1",
            install
                + "-t . warm cold; python3 -c 'import warm, cold; print(warm.name + cold.name)'");
    assertThat(printed).contains("warmcold");
  }

  @Test
  void pipKeepsThePersonsDefencesButNotTheirProxyOrLogin() throws Exception {
    person.usesBuildTool("python", "python3");
    packages.wheel("cold", registry.url());
    person.has(
        ".config/pip/pip.conf",
        """
        [global]
        index-url = http://me:%s@%s/simple
        trusted-host =
            other.test
            registry.test
        proxy = http://127.0.0.1:1
        [install]
        target = from-settings
        """
            .formatted(Person.SECRET, registry.host()));
    person.variables.put("PIP_REQUIRE_HASHES", "1");
    String script = "if pip install cold; then exit 1; fi; PIP_REQUIRE_HASHES=0 pip install cold";
    build(Toolchain.PIP, "true", "warm", script);
    assertThat(person.project.resolve("from-settings/cold.py")).exists();
    assertThat(registry.logins).isEmpty();
  }

  @Test
  void pipsReasonForRefusingASettingIsShown() throws Exception {
    person.usesBuildTool("python", "python3");
    person.has(".config/pip/pip.conf", "[global]\ntimeout = \"60\"\n");
    assertThatThrownBy(() -> build(Toolchain.PIP, "true", "warm", "true"))
        .hasMessageContainingAll("timeout", "60");
  }

  @ParameterizedTest
  @CsvSource({"false, true", "true, false", "true, true"})
  void uvWithAnIndexOfThePersons(boolean inAFile, boolean withLogin) throws Exception {
    person.usesBuildTool("python", "uv");
    packages.wheel("cold", registry.url());
    String login = withLogin ? "me:" + Person.SECRET + "@" : "";
    String index = registry.url().replace("//", "//" + login) + "/simple";
    if (inAFile) {
      person.has("elsewhere/uv/uv.toml", "[[index]]\nurl = '" + index + "'\ndefault = true\n");
      person.variables.put("XDG_CONFIG_HOME", person.home + "/elsewhere");
    } else {
      person.variables.put("UV_DEFAULT_INDEX", "ours=" + index);
    }
    write(
        person.project.resolve("pyproject.toml"),
        "[project]\nname = 'app'\nversion = '1'\ndependencies = ['cold']\n");
    String script = "uv run python -c 'import cold; print(cold.name)'";
    assertThat(build(Toolchain.PIP, "true", "warm", script)).isEqualTo("cold\n");
    assertThat(registry.logins).isEmpty();
  }

  /** In the home, cargo finds the person's file by itself too. */
  @ParameterizedTest
  @CsvSource({"false, ''", "true, ''", "true, config.toml", "true, parts/mirror.toml"})
  void cargo(boolean inTheHome, String withLogin) throws Exception {
    person.usesBuildTool("rust", "cargo");
    packages.crate("warm", registry.url());
    packages.crate("cold", registry.url());
    person.has(
        ".cargo/config.toml",
        """
        include = ["parts/mirror.toml"]
        patch.crates-io.app.path = "../project"
        [alias]
        make = ["build", "--lib"]
        [build]
        rustflags = ["--cfg", "from_settings"]
        [env]
        NOTES = { value = "notes", relative = true }
        """);
    person.has(
        ".cargo/parts/mirror.toml",
        """
        build.rustflags = ["--cfg", "from_include"]
        source.crates-io.replace-with = 'ours'
        source.ours.registry = 'sparse+%s/'
        """
            .formatted(registry.url()));
    person.has("notes", "");
    write(
        person.project.resolve("Cargo.toml"),
        Packages.CRATE.formatted("app") + "[dependencies]\nwarm='1'\n");
    write(
        person.project.resolve("src/lib.rs"),
        """
        pub const N: u8 = warm::N + cold::N;
        pub const NOTES: &str = include_str!(env!("NOTES"));
        #[cfg(not(from_settings))] compile_error!("no rustflags");
        #[cfg(not(from_include))] compile_error!("no included rustflags");
        """);
    Path directory = inTheHome ? Person.folder(person.home.resolve("work")) : person.project;
    String manifest = " --manifest-path " + person.project + "/Cargo.toml";
    String script = "echo \"cold='1'\" >> " + person.project + "/Cargo.toml; cargo make" + manifest;
    if (!withLogin.isEmpty()) {
      script += "; if grep dummy ~/.cargo/" + withLogin + "; then exit 1; fi";
    }
    String addLogin = " && printf '[registry]\\ntoken = \"dummy\"' >> ~/.cargo/" + withLogin;
    build(
        Toolchain.CARGO,
        "cargo fetch" + (withLogin.isEmpty() ? "" : addLogin),
        "warm.crate",
        person.shell(script).withDirectory(directory));
    assertThat(person.project.resolve("target/debug/libapp.rlib")).exists();
  }

  @Test
  void gradle() throws Exception {
    person.usesBuildTool("gradle", "gradle");
    person.variables.put("JAVA_HOME", System.getProperty("java.home"));
    registry.files.putAll(LoopbackRegistry.mavenArtifact("warm"));
    registry.files.putAll(LoopbackRegistry.mavenArtifact("cold"));
    person.has(
        ".gradle/init.d/mirror.gradle",
        "allprojects { repositories { maven { url = '%s'; allowInsecureProtocol = true } } }"
            .formatted(registry.url()));
    person.has(
        ".gradle/gradle.properties", "org.gradle.logging.level=quiet\nossrh=" + Person.SECRET);
    write(
        person.project.resolve("settings.gradle"),
        "println 'ossrh=' + providers.gradleProperty('ossrh').orNull");
    write(person.project.resolve("src/main/java/App.java"), "class App {}");
    write(
        person.project.resolve("build.gradle"),
        "plugins { id 'java' }\ndependencies { implementation 'test:warm:1' }\n");
    String printed =
        build(
            Toolchain.GRADLE,
            "GRADLE_USER_HOME=$HOME/.gradle gradle --no-daemon compileJava; rm -r build",
            "warm",
            "echo \"dependencies { implementation 'test:cold:1' }\" >> build.gradle; gradle"
                + " compileJava");
    assertThat(person.project.resolve("build/classes/java/main/App.class")).exists();
    assertThat(printed).isEqualTo("ossrh=null\n");
  }

  private String build(Toolchain toolchain, String own, String withdrawn, String script)
      throws Exception {
    return build(toolchain, own, withdrawn, person.shell(script));
  }

  /** Gradle's JVMs live too briefly for the optimising compiler to pay. */
  private static Command quick(Command command) {
    return command.withEnv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
  }

  private String build(Toolchain toolchain, String own, String withdrawn, Command command)
      throws Exception {
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      succeeded(sandbox.run(registry.forOwnBuild(person), quick(person.shell(own))));
      registry.withdraw(withdrawn);
      Map<String, String> before = Person.snapshot(person.home);

      Policy policy = registry.reachable(person.policy());
      Outcome outcome = succeeded(run.run(policy, quick(command), toolchain));

      assertThat(registry.served).anyMatch(path -> path.contains("cold"));
      assertThat(Person.hosts(outcome.plan())).contains(registry.host());
      // With no mirror of its own, pip keeps the default index and its file host.
      boolean usualIndex =
          toolchain.equals(Toolchain.PIP) && Files.notExists(person.home.resolve(".config/pip"));
      assertThat(Person.hosts(outcome.plan())).hasSize(usualIndex ? 4 : 2);
      person.assertHomeIs(before);
      return outcome.stdout();
    }
  }
}

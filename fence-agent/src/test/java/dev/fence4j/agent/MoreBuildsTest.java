package dev.fence4j.agent;

import static dev.fence4j.agent.Person.succeeded;
import static dev.fence4j.agent.Person.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/** As {@link RealBuildsTest}, for the tools in the folders that {@code fence.moreTools} lists. */
@EnabledIfSystemProperty(named = "fence.moreTools", matches = ".+")
class MoreBuildsTest {
  private static final String TOOLS = System.getProperty("fence.moreTools", "");

  @RegisterExtension final Person person = new Person();
  @AutoClose final LoopbackRegistry registry = new LoopbackRegistry();

  MoreBuildsTest() throws IOException {}

  @Test
  void pip() throws Exception {
    person.uses("python3", TOOLS);
    for (String name : List.of("warm", "cold")) {
      String wheel = name + "-1-py3-none-any.whl";
      String info = name + "-1.dist-info/";
      registry.put("simple/" + name + "/", "<!DOCTYPE html><a href=\"/" + wheel + "\">x</a>");
      registry.files.put(
          wheel,
          LoopbackRegistry.zip(
              Map.of(
                  name + ".py",
                  "name = '" + name + "'",
                  info + "METADATA",
                  "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n",
                  info + "WHEEL",
                  "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
                  info + "RECORD",
                  "")));
    }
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
  void cargo() throws Exception {
    person.uses("cargo", TOOLS);
    registry.put("config.json", "{\"dl\":\"" + registry.url() + "/{crate}.crate\"}");
    String manifest = "[package]\nname=\"%s\"\nversion=\"1.0.0\"\nedition=\"2021\"\n";
    for (String name : List.of("warm", "cold")) {
      byte[] crate =
          LoopbackRegistry.tarball(
              person.root,
              name + "-1.0.0",
              Map.of("Cargo.toml", manifest.formatted(name), "src/lib.rs", "pub const N: u8 = 1;"));
      registry.files.put(name + ".crate", crate);
      registry.put(
          name.substring(0, 2) + "/" + name.substring(2) + "/" + name,
          "{\"name\":\"%s\",\"vers\":\"1.0.0\",\"deps\":[],\"features\":{},\"cksum\":\"%s\"}\n"
              .formatted(
                  name, HexFormat.of().formatHex(LoopbackRegistry.digest("SHA-256", crate))));
    }
    person.has(
        ".cargo/config.toml",
        "[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\nregistry = 'sparse+%s/'\n"
            .formatted(registry.url()));
    write(
        person.project.resolve("Cargo.toml"),
        manifest.formatted("app") + "[dependencies]\nwarm='1'\n");
    write(person.project.resolve("src/lib.rs"), "pub const N: u8 = warm::N + cold::N;");
    build(
        Toolchain.CARGO,
        "cargo fetch",
        "warm.crate",
        "echo \"cold='1'\" >> Cargo.toml; cargo build");
    assertThat(person.project.resolve("target/debug/libapp.rlib")).exists();
  }

  @Test
  void gradle() throws Exception {
    person.uses("gradle", TOOLS);
    person.variables.put("JAVA_HOME", System.getProperty("java.home"));
    registry.files.putAll(LoopbackRegistry.mavenArtifact("warm"));
    registry.files.putAll(LoopbackRegistry.mavenArtifact("cold"));
    person.has(
        ".gradle/init.d/mirror.gradle",
        "allprojects { repositories { maven { url = '%s'; allowInsecureProtocol = true } } }"
            .formatted(registry.url()));
    write(person.project.resolve("settings.gradle"), "");
    write(person.project.resolve("src/main/java/App.java"), "class App {}");
    write(
        person.project.resolve("build.gradle"),
        "plugins { id 'java' }\ndependencies { implementation 'test:warm:1' }\n");
    build(
        Toolchain.GRADLE,
        "GRADLE_USER_HOME=$HOME/.gradle gradle --no-daemon compileJava; rm -r build",
        "warm",
        "echo \"dependencies { implementation 'test:cold:1' }\" >> build.gradle; gradle"
            + " compileJava");
    assertThat(person.project.resolve("build/classes/java/main/App.class")).exists();
  }

  private String build(Toolchain toolchain, String own, String withdrawn, String script)
      throws Exception {
    Policy.Builder tools = Policy.builder();
    Stream.of(TOOLS.split(":"))
        .map(folder -> Path.of(folder, "..").normalize())
        .filter(Files::exists)
        .forEach(tools::allowRead);
    try (Sandbox sandbox = person.fenced();
        Run run = Run.open(sandbox)) {
      Policy first = registry.forOwnBuild(person).toBuilder().include(tools.build()).build();
      succeeded(sandbox.run(first, person.shell(own)));
      registry.withdraw(withdrawn);
      Map<String, String> before = Person.snapshot(person.home);

      Policy policy = registry.reachable(person.policy().include(tools.build()));
      Outcome outcome = succeeded(run.run(policy, person.shell(script), toolchain));

      assertThat(registry.served).anyMatch(path -> path.contains("cold"));
      assertThat(Person.hosts(outcome.plan())).hasSize(2).contains(registry.host());
      person.assertHomeIs(before);
      return outcome.stdout();
    }
  }
}

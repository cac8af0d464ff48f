package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The core chooses the variables, so these need no backend. */
class LocationVariablesTest {
  /** Not under /tmp, which a launch does not see. */
  private final Path home =
      Files.createTempDirectory(Path.of("/var/tmp"), "fence-home").toRealPath();

  private final Map<String, String> host =
      new HashMap<>(Map.of("PATH", "/usr/bin:/bin", "HOME", home.toString()));

  LocationVariablesTest() throws IOException {}

  @AfterEach
  void removeHome() throws IOException {
    Trees.delete(home);
  }

  private Path names(String variable, String inHome) throws IOException {
    Path folder = Files.createDirectories(home.resolve(inHome));
    host.put(variable, folder.toString());
    return folder;
  }

  private Map<String, String> child(Policy.Builder policy) throws Exception {
    return child(policy, Command.of("env"));
  }

  private Map<String, String> child(Policy.Builder policy, Command command) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().unfenced("a test").hostEnvironment(host).build()) {
      return sandbox
          .run(policy.build(), command.withDirectory(home))
          .stdout()
          .lines()
          .map(line -> line.split("=", 2))
          .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }
  }

  @Test
  void placesAndVersionsAreInheritedUnlessTheCommandSetsThem() throws Exception {
    names("JAVA_HOME", "my jdk");
    names("ANDROID_SDK_ROOT", "android");
    names("NVM_DIR", ".nvm");
    host.put("XDG_STATE_HOME", home + "/not/made/yet");
    host.put("SSL_CERT_FILE", Files.createFile(home.resolve("ca.pem")).toString());
    host.put("CLASSPATH", ".:" + home + "/a.jar");
    host.put("PYENV_VERSION", "3.13.1");
    assertThat(child(Policy.builder())).containsAllEntriesOf(host);
    assertThat(child(Policy.builder(), Command.of("env").withEnv("JAVA_HOME", "/other")))
        .containsEntry("JAVA_HOME", "/other");
  }

  @Test
  void aCommandWithItsOwnHomeInheritsNoPerUserFolder() throws Exception {
    String[] perUser =
        "XDG_CACHE_HOME XDG_CONFIG_HOME CARGO_HOME GOCACHE GOPATH GRADLE_USER_HOME npm_config_cache SOME_TOOL_HOME"
            .split(" ", -1);
    for (String name : perUser) {
      names(name, "tools/" + name);
    }
    Path jdk = names("JAVA_HOME", "jdk");
    Policy.Builder policy = Policy.builder().allowWrite(home.resolve("tools"));
    assertThat(child(policy, Command.of("env").withEnv("HOME", home.toString())))
        .containsAllEntriesOf(host);
    assertThat(child(policy, Command.of("env").withEnv("HOME", home + "/other")))
        .doesNotContainKeys(perUser)
        .containsEntry("JAVA_HOME", jdk.toString());
  }

  @Test
  void aCacheIsNamedOnlyIfItCanBeWritten() throws Exception {
    Path cache = names("XDG_CACHE_HOME", "cache");
    names("GOCACHE", "cache/go");
    assertThat(child(Policy.builder())).doesNotContainKeys("XDG_CACHE_HOME", "GOCACHE");
    assertThat(child(Policy.builder().allowWrite(cache))).containsAllEntriesOf(host);
  }

  @Test
  void socketsOptionsAndWhatMayBeASecretStayOut() throws Exception {
    Map<String, String> others =
        Map.of(
            "XDG_RUNTIME_DIR", home.toString(),
            "SSH_AUTH_SOCK", home + "/agent",
            "GIT_DIR", home.toString(),
            "MAVEN_OPTS", "-Dpassword=hunter2",
            "GOPROXY", "https://me:hunter2@go.test",
            "MYSQL_ROOT", "/hunter2",
            "VAULT_HOME", "https://me:hunter2@vault.test",
            "GOROOT", "relative",
            "RUSTUP_TOOLCHAIN", "https://me:hunter2@rust.test");
    host.putAll(others);
    assertThat(child(Policy.builder())).doesNotContainKeys(others.keySet().toArray(String[]::new));
  }

  @Test
  void aPlaceIsNamedOnlyIfTheChildCanUseIt() throws Exception {
    Path keys = names("GNUPGHOME", "keys");
    Path output = names("CARGO_TARGET_DIR", "target");
    Path denied = names("GOROOT", "denied");
    host.put("JAVA_HOME", Files.createSymbolicLink(home.resolve("current"), denied).toString());
    host.put("PYTHONPATH", denied + ":" + output);
    assertThat(child(Policy.builder().denyRead(denied)))
        .doesNotContainKeys("GNUPGHOME", "CARGO_TARGET_DIR", "GOROOT", "JAVA_HOME")
        .containsEntry("PYTHONPATH", output.toString());
    assertThat(child(Policy.builder().allowRead(keys).allowWrite(output)))
        .containsAllEntriesOf(host);
  }

  @Test
  void whereReadsAreConfinedAPlaceNeedsAGrant() throws Exception {
    Path jdk = names("JAVA_HOME", "jdk");
    Path git = Files.createDirectory(names("XDG_CONFIG_HOME", "settings").resolve("git"));
    assertThat(child(Policy.builder().confineReads()))
        .doesNotContainKeys("JAVA_HOME", "XDG_CONFIG_HOME");
    assertThat(child(Policy.builder().confineReads().allowRead(jdk).allowRead(git)))
        .containsAllEntriesOf(host);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aPlaceInTheHostsTmpNeedsAGrant() throws Exception {
    Path jdk = Files.createTempDirectory(Path.of("/tmp"), "fence-jdk");
    try {
      host.put("JAVA_HOME", jdk.toRealPath().toString());
      assertThat(child(Policy.builder())).doesNotContainKey("JAVA_HOME");
      assertThat(child(Policy.builder().allowRead(jdk))).containsAllEntriesOf(host);
    } finally {
      Files.delete(jdk);
    }
  }
}

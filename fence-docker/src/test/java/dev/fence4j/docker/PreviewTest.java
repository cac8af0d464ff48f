package dev.fence4j.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreviewTest extends Rig {
  private static List<String> mounts(Plan plan) {
    return plan.argv().stream().filter(word -> word.matches("(?s)--(mount|tmpfs)=.*")).toList();
  }

  @Test
  void aPolicysLimitsBecomeTheEnginesAndOfTwoTheLowerHolds() throws IOException {
    Policy.Builder policy = writing().limitMemory(256 << 20).limitProcesses(64).limitCpus(1.5);
    assertThat(preview(Docker.builder().memory(1L << 30).cpus(0.5), policy).argv())
        .contains("--memory=268435456", "--memory-swap=268435456", "--pids-limit=66", "--cpus=0.5")
        .doesNotContain("--memory=1073741824", "--cpus=1.5");
    assertThat(preview(Docker.builder().flag("--memory=64m"), policy).argv())
        .contains("--memory=64m", "--cpus=1.5")
        .doesNotContain("--memory=268435456");
  }

  @Test
  void aPlaceOnTheHostIsInheritedOnlyIfAskedFor() throws Exception {
    Map<String, String> host = Map.of("HOME", home.toString(), "JAVA_HOME", "/usr");
    try (Sandbox sandbox = Sandbox.builder().backend("docker").hostEnvironment(host).build()) {
      assertThat(sandbox.plan(writing().build(), sh("true")).toString())
          .doesNotContain("JAVA_HOME");
      assertThat(sandbox.plan(writing().build(), sh("true").inheritEnv("JAVA_HOME")).toString())
          .contains("env JAVA_HOME=");
    }
  }

  @Test
  void theDiscoveredBackendPreviewsAndRefusesToRun() throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend("docker").build()) {
      Plan plan = sandbox.plan(writing().build(), sh("true").withEnv("GIVEN", "a-value"));
      assertThat(plan.argv())
          .containsSubsequence(
              "run",
              "--rm",
              "--init",
              "--cap-drop=ALL",
              "--security-opt=no-new-privileges:true",
              "--pids-limit=512",
              "--user="
                  + Files.getAttribute(work, "unix:uid")
                  + ":"
                  + Files.getAttribute(work, "unix:gid"),
              "--network=none")
          .containsSequence("--", "<no image>");
      assertThat(plan.toString())
          .contains("env HOME=...", "env USER=...")
          .doesNotContain("a-value");
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> sandbox.run(writing().build(), sh("true")))
          .withMessageContaining("--image");
    }
  }

  /** The start of what Podman 4.3 says as a client, and through its socket. */
  @ParameterizedTest
  @ValueSource(
      strings = {"Client:       Podman Engine", "Server: linux/amd64/debian-12\n Podman Engine:"})
  @EnabledOnOs(OS.LINUX)
  void podmanIsRefusedByName(String version) throws Exception {
    Path client = root.resolve("docker");
    String script = "#!/bin/sh\n[ \"$*\" = version ] && echo '" + version + "'\n";
    onHost("printf %s \"$1\" > \"$2\" && chmod 700 \"$2\"", script, client);
    Sandbox sandbox =
        open(Docker.builder().image("any").engine(Engine.of(Map.of()).withProgram(client)));
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.run(writing().build(), sh("true")))
        .withMessageContainingAll("is Podman", "backend-missing", "choose another backend");
  }

  @Test
  void onlyAnOpenPolicyHasANetwork() throws Exception {
    assertThat(preview(Docker.builder(), writing().allowHost("allowed.test")).argv())
        .filteredOn(word -> word.startsWith("--net"))
        .containsExactly("--network=none");
    assertThat(preview(Docker.builder(), writing().allowAllNetwork()).argv())
        .filteredOn(word -> word.startsWith("--net"))
        .containsExactly("--network=host");
  }

  @Test
  void eachMountAppearsOnceWithItsReason() throws Exception {
    Path secret = write(work.resolve("a/b/secret"), "");
    Policy.Builder policy =
        Policy.builder()
            .allowWrite(work, "the project")
            .allowWrite(work.resolve("a/.."), "the project")
            .allowWrite(Files.createDirectory(work.resolve("covered")))
            .denyRead(secret, "a key")
            .denyRead(root.resolve("not-mounted"));
    Plan plan = preview(Docker.builder(), policy);
    assertThat(plan.backendRules())
        .hasSameSizeAs(mounts(plan))
        .noneMatch(rule -> rule.reason().isBlank());
    assertThat(plan.backendRules())
        .filteredOn(rule -> rule.path().startsWith(work))
        .containsExactly(
            PathRule.of(PathRule.Kind.ALLOW_WRITE, work, "the project"),
            PathRule.of(
                PathRule.Kind.ALLOW_WRITE, work.resolve("a"), "pinned, since a deny lies in it"),
            PathRule.of(
                PathRule.Kind.ALLOW_WRITE, work.resolve("a/b"), "pinned, since a deny lies in it"),
            PathRule.of(PathRule.Kind.DENY_READ, secret, "a key"));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aCallersRuleIsMountedAndWatchedWhateverItsReasonSays() throws Exception {
    Path file = write(work.resolve("settings"), "");
    Policy.Builder policy =
        Policy.builder().allowWrite(work, "system folder").denyWrite(file, "system folder");
    Plan plan = preview(Docker.builder(), policy);
    assertThat(plan.backendRules())
        .filteredOn(rule -> rule.path().startsWith(work))
        .containsExactly(
            PathRule.of(PathRule.Kind.ALLOW_WRITE, work, "system folder"),
            PathRule.of(PathRule.Kind.DENY_WRITE, file, "system folder"));
    assertThat(plan.toString().lines().map(String::strip))
        .contains("covered " + file + " read-only");
  }

  @Test
  void aPrivateHomeReplacesTheImagesAndBringsNoToolOfTheHosts() throws Exception {
    Path bin = Files.createDirectories(home.resolve("app/1/bin"));
    Path current = Files.createSymbolicLink(home.resolve("app/current"), Path.of("1"));
    Map<String, String> host = Map.of("HOME", home.toString(), "PATH", current + "/bin");
    Docker docker = Docker.builder().imageHome("/home/dev").build();
    try (Sandbox sandbox = Sandbox.builder().backend(docker).hostEnvironment(host).build()) {
      Plan plan = sandbox.plan(writing().privateHome().build(), sh("true"));
      assertThat(plan.rules()).anyMatch(rule -> rule.path().equals(bin));
      assertThat(plan.backendRules())
          .noneMatch(rule -> rule.path().startsWith(home))
          .anyMatch(rule -> rule.reason().equals("private home"));
      assertThat(plan.warnings()).noneMatch(warning -> warning.contains("symlink"));
      assertThat(plan.files().values()).anyMatch(text -> text.matches("(?s).*/home:/bin/sh.*"));
    }
  }

  @Test
  void theImageKeepsItsSystemFolders() throws Exception {
    assertThat(mounts(preview(Docker.builder(), writing().confineReads())))
        .noneMatch(word -> word.matches(".*source=/(usr|etc|opt|sys|bin|lib).*"));
    assertThat(preview(Docker.builder(), writing().allowRead(Path.of("/usr"))).warnings())
        .anyMatch(warning -> warning.contains("\"/usr\" is the image's"));
    for (String path : List.of("/etc", "/dev")) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> preview(Docker.builder(), writing().allowWrite(Path.of(path))))
          .withMessageContaining(path);
    }
  }

  @Test
  void aDeniedLinkIsRefusedUnlessThatGapIsTolerated() throws Exception {
    Files.createSymbolicLink(work.resolve(".mcp.json"), write(work.resolve("real"), ""));
    Policy.Builder policy = Policy.builder().workspace(work);
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> preview(Docker.builder(), policy))
        .withMessageContainingAll("linked-deny", "symlink");
    assertThat(mounts(preview(Docker.builder(), policy.tolerate(Guarantee.LINKED_DENY))))
        .anyMatch(word -> word.endsWith("/real,readonly"));
  }

  @Test
  void aLaunchMayNotWriteWhatDockerObeys() throws Exception {
    Path folder = Files.createDirectory(work.resolve("obeyed"));
    Engine configured = Engine.of(Map.of("DOCKER_CONFIG", folder.toString()));
    Engine absent = Engine.of(Map.of("DOCKER_HOST", "unix://" + root + "/absent"));
    for (Docker.Builder docker :
        List.of(
            Docker.builder().engine(configured),
            Docker.builder().image(Images.in(folder, absent)))) {
      assertThatExceptionOfType(FenceException.class)
          .isThrownBy(() -> preview(docker, writing()))
          .withMessageContaining("which Docker obeys");
      assertThat(mounts(preview(docker, writing().denyWrite(folder))))
          .anyMatch(word -> word.endsWith("/obeyed,readonly"));
    }
  }

  @Test
  void aLaunchRunsWhatItsPreviewShowed() throws Exception {
    Sandbox sandbox = open(busybox().memory(64 << 20));
    Policy policy = Policy.builder().workspace(work).allowHost("allowed.test").build();
    assertThat(withoutLaunchNumber(sandbox.plan(policy, sh("true"))))
        .isEqualTo(withoutLaunchNumber(sandbox.run(policy, sh("true")).plan()));
  }

  private static String withoutLaunchNumber(Plan plan) {
    return String.join("\n", plan.argv())
        .replace(plan.launchId(), "ID")
        .replace(plan.launchId().replace('-', '/'), "ID");
  }
}

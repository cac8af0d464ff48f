package dev.fence4j.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.launcher.kernel.Architecture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The script that puts the launchers in the jar, where {@code uname} says that this is a Mac. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs launchers that were built on Linux")
class BundleTest {
  private static final Path BUILT = Path.of("target/classes/dev/fence4j/launcher").toAbsolutePath();
  private static final String OWN = "fence-launcher-" + Architecture.processor();

  private record Result(int status, String output) {}

  @TempDir Path folder;
  private Path jar;

  @BeforeEach
  void pretend() throws IOException {
    jar = folder.resolve("jar");
    Path uname = Files.writeString(folder.resolve("uname"), "#!/bin/sh\necho Darwin\n");
    Files.setPosixFilePermissions(uname, PosixFilePermissions.fromString("rwx------"));
  }

  private Result bundle(Map<String, String> variables) throws Exception {
    ProcessBuilder builder = new ProcessBuilder("sh", "src/main/c/bundle.sh", jar.toString());
    builder.environment().clear();
    builder.environment().put("PATH", folder + ":" + System.getenv("PATH"));
    builder.environment().putAll(variables);
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Result(process.waitFor(), output);
  }

  @Test
  void withNoLauncherItWarnsAndLeavesNoneOfAnEarlierBuild() throws Exception {
    Files.writeString(Files.createDirectory(jar).resolve(OWN), "stale");
    Result result = bundle(Map.of());
    assertThat(result.status()).isZero();
    assertThat(result.output())
        .startsWith("[WARNING] ")
        .contains("x86_64 or aarch64", "FENCE_LAUNCHERS=", "FENCE_CC=");
    assertThat(jar.resolve(OWN)).doesNotExist();
  }

  @Test
  void launchersFromAnotherMachineGoIn() throws Exception {
    Result result = bundle(Map.of("FENCE_LAUNCHERS", BUILT.toString()));
    assertThat(result.status()).as(result.output()).isZero();
    assertThat(jar.resolve(OWN)).hasSameBinaryContentAs(BUILT.resolve(OWN));
    assertThat(result.output()).doesNotContain("on " + Architecture.processor());
  }

  @Test
  void launchersFromOtherSourcesFailTheBuild() throws Exception {
    Files.copy(BUILT.resolve(OWN), folder.resolve(OWN));
    Files.writeString(folder.resolve("sources.cksum"), "1 1\n");
    Result result = bundle(Map.of("FENCE_LAUNCHERS", folder.toString()));
    assertThat(result.status()).isOne();
    assertThat(result.output()).contains(folder.toString(), "from this commit");
    assertThat(jar.resolve(OWN)).doesNotExist();
  }

  @Test
  void aCrossCompilerBuildsForItsOwnProcessor() throws Exception {
    Path compiler = Path.of("/usr/bin/aarch64-linux-gnu-gcc");
    assumeTrue(
        Files.exists(compiler) || Boolean.getBoolean("fence.required"), compiler + " is missing");
    Result result = bundle(Map.of("FENCE_CC", compiler.toString()));
    assertThat(result.status()).as(result.output()).isZero();
    assertThat(jar.resolve("fence-launcher-aarch64")).isNotEmptyFile();
    assertThat(result.output()).contains("no launcher for Linux on x86_64.");
  }
}

package dev.fence4j.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.FenceException;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdmissionTest {
  private static final Policy NOTHING = Policy.builder().build();

  private Path root;
  private Path script;
  private Sandbox sandbox;

  @BeforeEach
  void install(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    program("runtime/interpreter", "");
    script = program("package/script", "#!/usr/bin/env -S A=b interpreter --flag\n");
    sandbox =
        Sandbox.builder().hostEnvironment(Map.of("PATH", ".:" + root.resolve("runtime"))).build();
    assertThat(sandbox.admit(NOTHING, script)).isEqualTo(script);
  }

  @AfterEach
  void close() {
    sandbox.close();
  }

  private Path program(String name, String text) throws IOException {
    Path file = root.resolve(name);
    chmod(Files.createDirectories(file.getParent()), "rwxr-xr-x");
    return chmod(Files.writeString(file, text), "rwxr-xr-x");
  }

  private static Path chmod(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  private void assertRefused(Policy policy, Path program, String... words) {
    assertThatExceptionOfType(FenceException.class)
        .isThrownBy(() -> sandbox.admit(policy, program))
        .withMessageContainingAll(words)
        .matches(e -> e.code().equals(FenceException.NOT_ADMITTED));
  }

  @ParameterizedTest
  @CsvSource({
    "package/script, rwxrwxr-x, chmod go-w",
    "package/script, rwxr-xrwx, chmod go-w",
    "runtime/interpreter, rwxrwxr-x, chmod go-w",
    "package, rwxrwxrwx, chmod o-w",
    "runtime, rwxrwxrwx, chmod o-w"
  })
  void whatOthersCanReplaceIsRefused(String name, String mode, String remedy) throws IOException {
    chmod(root.resolve(name), mode);
    assertRefused(NOTHING, script, remedy + " " + root.resolve(name));
  }

  @ParameterizedTest
  @ValueSource(strings = {"package", "package/script", "runtime"})
  void whatTheLaunchCanWriteIsRefusedUntilThatIsDenied(String name) throws IOException {
    Policy.Builder policy = Policy.builder().allowWrite(root.resolve(name));
    assertRefused(policy.build(), script, "the launch could write", name);
    assertThat(sandbox.admit(policy.denyWrite(root).build(), script)).isEqualTo(script);
  }

  @Test
  void aLinkIsHeldToTheRuleAndSoIsAFolderWithAGrantInside() throws IOException {
    Path work = Files.createDirectory(root.resolve("package/cache"));
    Path link = Files.createSymbolicLink(work.resolve("link"), script);
    Policy policy = Policy.builder().allowWrite(work).build();
    assertThat(sandbox.admit(NOTHING, link)).isEqualTo(script);
    assertRefused(policy, link, link.toString());
    assertRefused(policy, script.getParent(), "could write");
  }

  @Test
  void whatIsRelativeOrAbsentIsRefused() throws IOException {
    assertRefused(NOTHING, Path.of("script"), "relative");
    assertRefused(NOTHING, root.resolve("absent"), "does not exist");
    assertRefused(
        NOTHING, program("package/other", "#!/usr/bin/env absent\n"), "\"absent\" is not on PATH");
    assertRefused(NOTHING, program("package/other", "#!runtime/interpreter\n"), "relative");
  }
}

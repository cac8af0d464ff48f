package dev.fence4j.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(value = OS.LINUX, disabledReason = "The launcher is a Linux program")
@Timeout(60)
class LauncherTest {
  @TempDir Path folder;
  private Launcher launcher;
  private Path program;
  private ServerSocketChannel control;

  @AfterEach
  void closeControl() throws IOException {
    control.close();
  }

  @BeforeEach
  void extract() throws IOException {
    launcher = Launcher.bundled().orElseThrow();
    program = launcher.extractTo(folder);
    control = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  }

  @Test
  void aCopyThatWasAlteredIsReplaced() throws IOException {
    byte[] original = Files.readAllBytes(program);
    byte[] altered = original.clone();
    altered[altered.length / 2] ^= 1;
    Files.delete(program);
    Files.setPosixFilePermissions(
        Files.write(program, altered), PosixFilePermissions.fromString("r-x------"));
    assertThat(launcher.extractTo(folder)).isEqualTo(program).hasBinaryContent(original);

    Path aside = Files.move(program, folder.resolve("aside"));
    Files.createSymbolicLink(program, aside);
    assertThat(Files.isSymbolicLink(launcher.extractTo(folder))).isFalse();
  }

  @Test
  void itIsStaticSoNoPreloadReachesIt() throws Exception {
    assertThat(complaintsUnderPreload(program.toString(), "probe")).isEmpty();
    assertThat(complaintsUnderPreload("/bin/sh", "-c", ":")).contains("absent.so");
  }

  private static String complaintsUnderPreload(String... argv) throws Exception {
    ProcessBuilder builder = new ProcessBuilder(argv);
    builder.environment().put("LD_PRELOAD", "/absent.so");
    return new String(builder.start().getErrorStream().readAllBytes(), UTF_8);
  }

  /** Runs a script whose words are split at spaces, with no wrapper in between. */
  private Process run(String words) throws IOException {
    Files.write(folder.resolve("script"), words.replace(' ', '\0').getBytes(UTF_8));
    control.bind(UnixDomainSocketAddress.of(folder.resolve("control")));
    List<String> argv =
        new ArrayList<>(List.of(program.toString(), "watch", "--control", "control"));
    argv.addAll(List.of("--take", "script", "--", program.toString(), "run", "5"));
    return new ProcessBuilder(argv).directory(folder.toFile()).start();
  }

  @ParameterizedTest
  @CsvSource({
    "'later-directive exec touch ran ', unknown directive",
    "'exec touch ran', cut short",
    "'env A=b ', a word is missing",
    "'landlock x 0 exec touch ran ', not a number",
    "'seccomp 06 exec touch ran ', seccomp program",
    "'seccomp ffffffffffffffff exec touch ran ', cannot apply",
    "'allow / 2 exec touch ran ', Landlock rule",
    "'directory absent exec touch ran ', cannot enter"
  })
  void aScriptThatItCannotCarryOutInFullRunsNothing(String script, String reason) throws Exception {
    Process process = run(script);
    assertThat(new String(process.getErrorStream().readAllBytes(), UTF_8)).contains(reason);
    assertThat(process.waitFor()).isEqualTo(125);
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void aWholeScriptRuns() throws Exception {
    assertThat(run("exec touch ran ").waitFor()).isZero();
    assertThat(folder.resolve("script")).doesNotExist();
    assertThat(folder.resolve("ran")).exists();
  }

  @Test
  void wordsStayWordsAndSecretsStayOutOfThePreview() {
    Words words = new Words().add("exec", "a b", "", "\n").addHidden("env", "K=secret", "K=...");
    assertThat(new String(words.toBytes(UTF_8), UTF_8))
        .isEqualTo("exec\0a b\0\0\n\0env\0K=secret\0");
    assertThat(words).hasToString("exec \"a b\" \"\" \"\\n\"\nenv K=...");
    assertThatIllegalArgumentException().isThrownBy(() -> words.add("env", "a\0exec"));
  }
}

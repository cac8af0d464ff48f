package dev.fence4j.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "The launcher is a Linux program")
@Timeout(60)
class LauncherTest {
  @TempDir Path folder;
  private Path program;

  @BeforeEach
  void extract() throws IOException {
    program = Launcher.extractTo(folder);
  }

  @Test
  void aCopyThatWasAlteredIsReplaced() throws IOException {
    byte[] original = Files.readAllBytes(program);
    byte[] altered = original.clone();
    altered[altered.length / 2] ^= 1;
    Files.delete(program);
    Files.setPosixFilePermissions(
        Files.write(program, altered), PosixFilePermissions.fromString("r-x------"));
    assertThat(Launcher.extractTo(folder)).isEqualTo(program).hasBinaryContent(original);

    Path aside = Files.move(program, folder.resolve("aside"));
    Files.createSymbolicLink(program, aside);
    assertThat(Files.isSymbolicLink(Launcher.extractTo(folder))).isFalse();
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
}

package dev.fence4j.launcher.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.launcher.Launcher;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledIfSystemProperty(
    named = "fence.release",
    matches = "true",
    disabledReason = "Only the profile release has the cross compiler")
class ReleaseTest {
  private static final int ELF_MACHINE_OFFSET = 18;

  private final String realProcessor = System.getProperty("os.arch");

  @TempDir Path folder;

  @AfterEach
  void restoreTheProcessor() {
    System.setProperty("os.arch", realProcessor);
  }

  @ParameterizedTest
  @CsvSource({"amd64, 62", "x86_64, 62", "aarch64, 183"})
  void eachProcessorGetsItsOwnProgram(String processor, short elfMachine) throws Exception {
    System.setProperty("os.arch", processor);
    byte[] program = Files.readAllBytes(Launcher.extractTo(folder));
    assertThat(ByteBuffer.wrap(program).order(ByteOrder.LITTLE_ENDIAN).getShort(ELF_MACHINE_OFFSET))
        .isEqualTo(elfMachine);
  }

  @Test
  void anotherProcessorGetsNone() throws Exception {
    System.setProperty("os.arch", "riscv64");
    assertThatThrownBy(() -> Launcher.extractTo(folder))
        .hasMessageContaining("no launcher for riscv64");
  }

  @Test
  void theArm64NumbersAreThoseOfTheCrossCompilersHeaders() throws Exception {
    Map<String, Integer> numbers = new TreeMap<>();
    for (Field constant : Abi.class.getFields()) {
      numbers.put(constant.getName(), constant.getInt(null));
    }
    // These two are in no installed header.
    numbers.remove("LOOPBACK_DEVICE");
    numbers.remove("SOCK_TYPE_MASK");
    numbers.put("O_DIRECTORY", Architecture.ARM64.openDirectory);
    numbers.put("AUDIT_ARCH_AARCH64", Architecture.ARM64.audit);
    for (Syscall call : Syscall.values()) {
      numbers.put("__NR_" + call.name().toLowerCase(Locale.ROOT), call.number(Architecture.ARM64));
    }
    // These are newer than Debian 12's headers, and each has one number everywhere.
    numbers.remove("__NR_fchmodat2");
    numbers.remove("__NR_open_tree_attr");
    assertThat(complaintsAbout(numbers)).isEmpty();

    assertThat(complaintsAbout(Map.of("__NR_openat", 257, "__NR_close", -1)))
        .contains("__NR_openat differs", "__NR_close exists");
  }

  /** What the cross compiler says of these values, where -1 claims that there is no such name. */
  private String complaintsAbout(Map<String, Integer> numbers) throws Exception {
    StringBuilder source = new StringBuilder("#define _GNU_SOURCE\n");
    for (String header :
        new String[] {
          "errno", "fcntl", "netinet/in", "sys/ioctl", "asm/unistd", "linux/audit", "linux/openat2"
        }) {
      source.append("#include <").append(header).append(".h>\n");
    }
    numbers.forEach(
        (name, value) ->
            source.append(
                value == -1
                    ? "#ifdef %1$s\n#error %1$s exists\n#endif\n".formatted(name)
                    : "_Static_assert((int) %1$s == %2$d, \"%1$s differs\");\n"
                        .formatted(name, value)));
    Path file = Files.writeString(folder.resolve("numbers.c"), source);
    Process compiler =
        new ProcessBuilder("aarch64-linux-gnu-gcc", "-fsyntax-only", file.toString()).start();
    return new String(compiler.getErrorStream().readAllBytes(), UTF_8);
  }
}

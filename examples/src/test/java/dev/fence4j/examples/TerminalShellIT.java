package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A read of the terminal ignores interrupts, so the timeout needs a thread of its own. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TerminalShellIT {
  @AutoClose private final Stage stage = new Stage();

  TerminalShellIT() throws IOException {}

  @Test
  void underBubblewrap() throws Exception {
    String screen = stage.main(TerminalShell.class, Map.of(), "");
    assertWorked(screen);
    assertThat(screen).endsWith("status 3\n");
    assertThat(stage.root.resolve("fence-outside")).doesNotExist();
  }

  @Test
  void underLandlock() throws Exception {
    play(stage.sandbox("landlock"));
    assertThat(stage.root.resolve("fence-outside")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void inASession(String backend) throws Exception {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    try (Sandbox sandbox = stage.sandbox(backend);
        Session session = sandbox.openSession(Policy.builder().allowWrite(stage.work).build())) {
      Launch bash = session.wrap(TerminalShell.bash(stage.work));
      assertThat(TerminalShell.run(bash, new PrintStream(screen, true, UTF_8))).isEqualTo(3);
    }
    assertWorked(screen.toString(UTF_8));
    assertThat(stage.root.resolve("fence-outside")).doesNotExist();
  }

  @Test
  void withNoFenceTheWriteOutsideLands() throws Exception {
    play(stage.unfenced());
    assertThat(stage.root.resolve("fence-outside")).exists();
  }

  private void play(Sandbox sandbox) throws Exception {
    ByteArrayOutputStream screen = new ByteArrayOutputStream();
    try (sandbox) {
      assertThat(TerminalShell.run(sandbox, stage.work, new PrintStream(screen, true, UTF_8)))
          .isEqualTo(3);
    }
    assertWorked(screen.toString(UTF_8));
  }

  private void assertWorked(String screen) {
    assertThat(screen).startsWith("fenced> ").doesNotContain("job control");
    assertThat(screen.lines()).containsSubsequence("24 80", "50 132", "sleep ended with 130");
    assertThat(stage.work.resolve("fence-inside")).exists();
  }
}

package dev.fence4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ToolCallIT {
  private static final String SCRIPT = "echo hello | tee inside; touch ../outside";
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @AutoClose private final Stage stage = new Stage();

  ToolCallIT() throws IOException {}

  @Test
  void theResultHasTheStatusBothStreamsAndTheRefusal() throws Exception {
    assertThat(stage.main(ToolCall.class, Map.of(), "", SCRIPT))
        .startsWith("exit 1\nstdout:\nhello\nstderr:\ntouch: ")
        .contains("refused a write to \"" + stage.root.resolve("outside"));
    assertThat(stage.work.resolve("inside")).hasContent("hello");
    assertThat(stage.root.resolve("outside")).doesNotExist();

    try (Sandbox control = stage.unfenced()) {
      assertThat(ToolCall.call(control, stage.work, SCRIPT, PATIENCE))
          .isEqualTo("exit 0\nstdout:\nhello\n");
    }
    assertThat(stage.root.resolve("outside")).exists();
  }

  @Test
  void aFloodIsCutAndAHangIsEnded() throws Exception {
    try (Sandbox sandbox = stage.sandbox("bubblewrap")) {
      assertThat(ToolCall.call(sandbox, stage.work, "seq 100000", PATIENCE))
          .startsWith("exit 0\nstdout (cut short):\n1\n2\n")
          .hasSizeLessThan(8_100);
      assertThat(ToolCall.call(sandbox, stage.work, "sleep 600", Duration.ofMillis(100)))
          .startsWith("timed out\n");
    }
  }
}

package dev.fence4j.internal.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SubprocessTest {
  private static final Duration LONG = Duration.ofMinutes(1);
  @TempDir Path folder;

  private Subprocess shell(String script, Duration timeout) {
    return new Subprocess(List.of("/bin/sh", "-c", script), timeout)
        .directory(folder)
        .environment(Map.of("PATH", "/usr/bin:/bin"));
  }

  @Test
  void givesTheStatusAndBothStreamsAndNoneOfTheHostsVariables() throws Exception {
    Subprocess.Result result = shell("cat; echo \"[$HOME]\"; echo oops >&2; exit 3", LONG).run();
    assertThat(result.status()).isEqualTo(3);
    assertThat(result.output()).isEqualTo("[]\n");
    assertThat(result.errors()).isEqualTo("oops\n");
  }

  @Test
  void carriesMoreThanAPipeHoldsInEachDirection() throws Exception {
    byte[] input = new byte[1 << 20];
    new Random(1).nextBytes(input);
    Subprocess.Result result = shell("head -c 300000 /dev/zero >&2; cat", LONG).input(input).run();
    assertThat(result.bytes()).isEqualTo(input);
    assertThat(result.errors()).hasSize(1 << 16);
  }

  @Test
  void endlessOutputKillsItWithItsDescendants() throws Exception {
    assertThatThrownBy(shell("sleep 600 & echo $! > pid; yes", LONG).maxOutput(1_000)::run)
        .hasMessageContaining("more than 1000 bytes");
    assertDescendantEnds();
  }

  @Test
  void theTimeoutKillsIt() {
    assertThatThrownBy(shell("sleep 600", Duration.ofMillis(1))::run)
        .hasMessageContaining("did not end within");
  }

  @Test
  void aDescendantThatKeepsThePipeOpenIsNotWaitedFor() throws Exception {
    assertThat(shell("sleep 600 & echo $! > pid; echo done", LONG).run().output())
        .isEqualTo("done\n");
    assertThat(descendant().orElseThrow().destroyForcibly()).isTrue();
  }

  @Test
  void anInterruptEndsOnlyTheInterruptibleWait() throws Exception {
    Thread.currentThread().interrupt();
    assertThat(shell("sleep 0.1; echo whole", LONG).runUninterruptibly().output())
        .isEqualTo("whole\n");
    assertThatThrownBy(shell("sleep 600", LONG)::run).isInstanceOf(InterruptedException.class);
  }

  private Optional<ProcessHandle> descendant() throws IOException {
    return ProcessHandle.of(Long.parseLong(Files.readString(folder.resolve("pid")).strip()));
  }

  /** A killed process that nothing reaps stays listed, with no command. */
  private void assertDescendantEnds() throws IOException {
    assertThat(
            Waits.poll(
                LONG, () -> descendant().flatMap(process -> process.info().command()).isEmpty()))
        .isTrue();
  }
}

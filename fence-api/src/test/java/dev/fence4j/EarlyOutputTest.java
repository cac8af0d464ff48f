package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.events.EventLog;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A command can print an error before its backend has said whether it is watched. */
class EarlyOutputTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRelativePathIsGuessedOnlyIfWatchingTurnsOutToBeOff(boolean on, @TempDir Path folder)
      throws Exception {
    EventLog log = new EventLog("launch-1", Mode.ENFORCE, event -> {}, Set.of());
    log.watchingIsKnownAfter(whenAwaited(() -> log.watching(on ? Watching.ON : Watching.OFF)));
    try (Sandbox sandbox = Sandbox.builder().backend(new DiscoveryTest.Absent()).build()) {
      Command command = Command.of("touch", "f").withDirectory(folder);
      sandbox
          .plan(Policy.builder().build(), command)
          .plan
          .scan("touch: cannot touch 'f': Permission denied", log);
    }
    assertThat(log.refusals()).hasSize(on ? 0 : 1);
  }

  /** A watcher that is as late as can be. */
  private static CompletableFuture<Boolean> whenAwaited(Runnable begin) {
    return new CompletableFuture<>() {
      @Override
      public Boolean get(long timeout, TimeUnit unit) {
        begin.run();
        return true;
      }
    };
  }
}

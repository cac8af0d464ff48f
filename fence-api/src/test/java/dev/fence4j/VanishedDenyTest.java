package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A denied path that goes between resolving and mounting costs a second try, not the launch. */
class VanishedDenyTest {
  /** Fails its first launch, having done something to the host's files. */
  private static final class FailsOnce extends StandIn {
    private final Runnable meanwhile;
    private int launches;

    FailsOnce(Runnable meanwhile) {
      this.meanwhile = meanwhile;
    }

    @Override
    public boolean enforces() {
      return false;
    }

    @Override
    public Wrapping wrap(WrapRequest request) throws FenceException {
      if (launches++ == 0) {
        meanwhile.run();
        throw new FenceException(FenceException.BACKEND_FAILED, "Cannot mount.", "Fix it.");
      }
      return super.wrap(request);
    }
  }

  private static int run(Path denied, Runnable meanwhile) throws Exception {
    try (Sandbox sandbox = Sandbox.builder().backend(new FailsOnce(meanwhile)).build()) {
      return sandbox.run(Policy.builder().denyRead(denied).build(), Command.of("true")).exitCode();
    }
  }

  @Test
  void onlyThatFailureIsTriedAgain(@TempDir Path folder) throws Exception {
    Path denied = Files.createDirectory(folder.resolve("denied"));
    assertThatExceptionOfType(FenceException.class).isThrownBy(() -> run(denied, () -> {}));
    assertThat(run(denied, () -> denied.toFile().delete())).isZero();
  }
}

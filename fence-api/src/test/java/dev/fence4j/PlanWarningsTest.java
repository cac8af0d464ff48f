package dev.fence4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import dev.fence4j.spi.Wrapping.CommandServer;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlanWarningsTest {
  /** This module's tests have no proxy. */
  private static final class WithOwnProxy extends StandIn implements ExtendedFence {
    @Override
    public boolean hasOwnProxy() {
      return true;
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {CommandServer.class, RemoteServer.class})
  void aRemoteBackendJudgesWhatComesBackSoItNeedsNoBroker(
      Class<? extends CommandServer> kind, @TempDir Path folder) throws Exception {
    // A plan asks the server only for its socket.
    Object server =
        Proxy.newProxyInstance(
            kind.getClassLoader(),
            new Class<?>[] {kind},
            (self, method, arguments) -> folder.resolve("socket"));
    Fence backend =
        new StandIn() {
          @Override
          public Wrapping wrap(WrapRequest request) {
            return Wrapping.builder(List.of("/bin/true")).commandServer(kind.cast(server)).build();
          }
        };
    Path work = Files.createDirectory(folder.resolve("work")).toRealPath();
    try (Sandbox sandbox = open(backend, folder)) {
      Plan plan = sandbox.plan(Policy.builder().workspace(work).build(), Command.of("true"));
      assertThat(plan.warnings().contains(GitGuard.NO_BROKER))
          .isEqualTo(!kind.equals(RemoteServer.class));
    }
  }

  private static Sandbox open(Fence backend, Path home) throws FenceException {
    return Sandbox.builder()
        .backend(backend)
        .hostEnvironment(Map.of("HOME", home.toString()))
        .build();
  }

  @Test
  void aCancelledHostWhoseFirstLabelIsOneLetterIsPointedOut(@TempDir Path home) throws Exception {
    Policy policy =
        Policy.builder()
            .allowHost("a.closed.test")
            .allowHost("a.open.test")
            .denyHost("*.closed.test")
            .allowHost("b.test")
            .denyHost("*.test:80")
            .allowHost("c.test:80")
            .build();
    try (Sandbox sandbox = open(new WithOwnProxy(), home)) {
      assertThat(sandbox.plan(policy, Command.of("true")).warnings())
          .filteredOn(warning -> warning.contains("cancelled"))
          .containsExactly(
              "The host a.closed.test is cancelled by the deny of *.closed.test.",
              "The host c.test:80 is cancelled by the deny of *.test:80.");
    }
  }
}

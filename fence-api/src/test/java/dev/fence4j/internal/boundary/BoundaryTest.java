package dev.fence4j.internal.boundary;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Policy;
import dev.fence4j.StandIn;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.StreamSpec;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.Mechanism;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BoundaryTest {
  @TempDir Path folder;
  private final List<String> proxyCalls = new ArrayList<>();

  private final ProxyProvider proxy =
      request -> {
        proxyCalls.add("open");
        return new ProxyProvider.Session() {
          @Override
          public SocketAddress address() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 9);
          }

          @Override
          public void close() {
            proxyCalls.add("close");
          }
        };
      };

  private final Fence fence =
      new StandIn() {
        @Override
        public boolean needsPlaceholders() {
          return true;
        }
      };

  @Test
  void commandsShareOneProxyTemporaryFolderAndPlaceholder() throws Exception {
    Path denied = folder.toRealPath().resolve("denied");
    Policy policy =
        Policy.builder()
            .allowWrite(folder.toRealPath())
            .denyWrite(denied)
            .allowHost("a.test")
            .build();
    State state = State.open(Optional.empty(), reaped -> {});
    try {
      SandboxContext context =
          new SandboxContext(
              Map.of(),
              state,
              new CredentialStores(Map.of()),
              List.of(),
              new GitGuard.Shared(Map.of()));
      BoundarySpec spec = BoundarySpec.of(context, policy, Optional.empty());
      BackendCheck check =
          new BackendCheck(
              "stand-in",
              List.of(),
              Mechanism.ABSENT,
              Set.of(),
              List.of(),
              Optional.empty(),
              List.of());
      Boundary boundary =
          new Boundary(
              new SelectedBackend(spec, fence, check, Set.of(), Optional.of(proxy)), event -> {});
      boundary.open();

      assertThat(run(boundary, context, "echo first > $TMPDIR/note; echo $http_proxy"))
          .isEqualTo("http://127.0.0.1:9\n");
      assertThat(denied).exists();
      assertThat(run(boundary, context, "cat $TMPDIR/note; echo $http_proxy"))
          .isEqualTo("first\nhttp://127.0.0.1:9\n");
      assertThat(proxyCalls).containsExactly("open");

      assertThat(boundary.close(true)).isEmpty();
      assertThat(proxyCalls).containsExactly("open", "close");
      assertThat(denied).doesNotExist();
      assertThat(spec.folder().resolveSibling("")).isDirectoryNotContaining("regex:.*/[0-9]+");
    } finally {
      state.close(true);
    }
  }

  private String run(Boundary boundary, SandboxContext context, String script) throws Exception {
    Duration timeout = Duration.ofMinutes(1);
    StreamSpec streams =
        new StreamSpec(StreamSpec.In.PIPE, StreamSpec.Out.PIPE, StreamSpec.Out.PIPE, false, 0);
    CommandSpec command =
        new CommandSpec(
            List.of("sh", "-c", script),
            folder,
            Map.of(),
            List.of(),
            Optional.empty(),
            timeout,
            false,
            false,
            streams);
    Boundary.Prepared prepared =
        boundary.prepare(ResolvedCommand.of(context, command), new Threads());
    String output = new Subprocess(prepared.plan().wrapping.argv(), timeout).run().output();
    assertThat(prepared.cleanUp().run()).isEmpty();
    return output;
  }
}

package dev.fence4j.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Input;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Session;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the two Linux backends do in a session, beyond the contract. */
@Timeout(120)
class SessionTest {
  private static final String PYTHON_CALL =
      "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])";

  private static Outcome sh(Session session, String script) throws Exception {
    return session.run(Command.shell(script));
  }

  @Test
  void killingEveryProcessEndsTheSessionForGood() throws Exception {
    try (Rig rig = new Rig("bubblewrap");
        Session session = rig.sandbox.openSession(rig.policy().build(), rig.command("true"))) {
      // The test keeps this from ever running outside a PID namespace.
      Outcome last = sh(session, "grep -q ^fence-launcher /proc/1/comm && kill -9 -1; sleep 600");
      assertThat(last.exitCode()).isEqualTo(137);
      assertThatThrownBy(() -> sh(session, "true"))
          .hasMessageContaining(FenceException.SESSION_ENDED);
      assertThat(session.isOpen()).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void noLaunchReachesTheSocketByWhichCommandsStart(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        Session session =
            rig.sandbox.openSession(rig.policy().allowWrite(Path.of("/var/tmp")).build())) {
      Path socket =
          Path.of(sh(session, "echo $TMPDIR").stdout().strip()).resolveSibling("commands");
      SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
      Command call = Command.of(Rig.python(), "-ISc", PYTHON_CALL, socket.toString());
      assertThat(session.run(call).stderr()).containsAnyOf("PermissionError", "FileNotFoundError");
      assertThat(rig.sandbox.run(rig.policy().build(), call).stderr())
          .containsAnyOf("PermissionError", "FileNotFoundError");
      sh(session, "rm -f " + socket + "; mv " + socket.getParent() + " " + rig.work);
      assertThat(sh(session, "echo alive").stdout()).isEqualTo("alive\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aBackgroundProcessesRefusalIsTheSessionsAndNoLaterCommands(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        Session session = rig.sandbox.openSession(rig.policy().build(), rig.command("true"))) {
      String curl = Rig.needProgram("/usr/bin/curl");
      Path refused = rig.root.resolve("refused");
      sh(
          session,
          "mkfifo go done; (read _ < go; touch %s; %s -s http://left.test/; echo > done) &"
              .formatted(refused, curl));
      assertThat(sh(session, "echo > go; read _ < done").refusals()).isEmpty();
      assertThat(session.refusals())
          .map(Event::target)
          .contains(refused.toString(), "left.test:80");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void commandsFromManyThreadsKeepTheirOwnStreamsAndStatus(String backend) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try (Rig rig = new Rig(backend);
        Session session = rig.sandbox.openSession(rig.policy().build())) {
      List<Future<Outcome>> outcomes = new ArrayList<>();
      for (int i = 0; i < 200; i++) {
        Command command =
            Command.shell("cat; echo $N >&2; exit $N")
                .withEnv("N", "" + i)
                .withStdin(Input.of(("in" + i).getBytes(UTF_8)));
        outcomes.add(threads.submit(() -> session.run(command)));
      }
      for (int i = 0; i < outcomes.size(); i++) {
        Outcome outcome = outcomes.get(i).get();
        assertThat(List.of(outcome.exitCode(), outcome.stdout(), outcome.stderr()))
            .containsExactly(i, "in" + i, i + "\n");
      }
    } finally {
      threads.shutdownNow();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aProgramThatOneCommandLeavesInTmpRunsInTheNext(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        Session session = rig.sandbox.openSession(rig.policy().build())) {
      Path folder =
          Path.of(
              sh(session, "cd $(mktemp -d /tmp/XXXXXXXX) && cp /bin/pwd . && pwd")
                  .stdout()
                  .strip());
      assertThat(session.run(Command.of("./pwd").withDirectory(folder)).stdout())
          .isEqualTo(folder + "\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void underMonitorEachCommandHasItsOwnActivity(String backend) throws Exception {
    try (Rig rig = new Rig(backend);
        Session session = rig.sandbox.openSession(rig.policy().mode(Mode.MONITOR).build())) {
      for (String name : List.of("one", "two")) {
        Path file = rig.root.resolve(name);
        assertThat(sh(session, ": > " + file).activity())
            .filteredOn(event -> event.verdict() == Event.Verdict.WOULD_REFUSE)
            .map(Event::target)
            .containsExactly(file.toString());
      }
    }
  }

  /** Under landlock, a listed port is reached with no proxy between. */
  @Test
  void aSocketThatIsHiddenFromTheSupervisorDoesNotOutliveADeny() throws Exception {
    String hide =
        """
        import socket, sys
        one, other = socket.socketpair()
        with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as client:
            socket.send_fds(one, [b"x"], [client.fileno()])
        sys.stdin.read()
        """;
    try (Rig rig = new Rig("landlock");
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Session session =
            rig.sandbox.openSession(
                rig.policy().allowHost("localhost:" + server.getLocalPort()).build())) {
      FencedProcess child =
          session.start(Command.of(Rig.python(), "-ISc", hide, "" + server.getLocalPort()));
      try (Socket accepted = server.accept()) {
        assertThat(accepted.getInputStream().read()).isEqualTo(-1);
      }
      assertThat(child.isAlive()).isTrue();
    }
  }

  @Test
  void whatCannotBeEnforcedIsRefusedWhenItIsAskedFor() throws Exception {
    try (Rig rig = new Rig("bubblewrap");
        Session open = rig.sandbox.openSession(rig.policy().allowAllNetwork().build());
        Session closed = rig.sandbox.openSession(rig.policy().build());
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> open.denyHost("a.test")).hasMessageContaining("open-network-deny");
      assertThatThrownBy(() -> open.askAboutHosts(question -> new CompletableFuture<>()))
          .hasMessageContaining("open network");
      assertThatThrownBy(() -> closed.allowHost("*")).isInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(() -> closed.publish(0)).isInstanceOf(IllegalArgumentException.class);

      String listen =
          "import socket, sys; s = socket.create_server(('127.0.0.1', %d)); print(flush=True);"
              + " sys.stdin.read()";
      FencedProcess own =
          closed.start(Command.of(Rig.python(), "-ISc", listen.formatted(server.getLocalPort())));
      assertThat(own.getInputStream().read()).isEqualTo('\n');
      assertThatThrownBy(() -> closed.allowHost("localhost:" + server.getLocalPort()))
          .hasMessageContaining(FenceException.PORT_UNAVAILABLE);
      assertThat(closed.hostChanges()).isEmpty();
    }
  }
}

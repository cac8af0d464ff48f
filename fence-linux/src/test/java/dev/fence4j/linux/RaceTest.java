package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One thread changes a call's target while the supervisor handles it. Nothing may escape. */
class RaceTest {
  @ParameterizedTest
  @CsvSource({
    "landlock 3, tcp-address",
    "landlock, tcp-address",
    "landlock 3, unix-address",
    "landlock 3, unix-link",
    "bubblewrap 4, unix-address",
    "bubblewrap 4, unix-link"
  })
  void noConnectionArrives(String backend, String kind) throws Exception {
    boolean tcp = kind.startsWith("tcp");
    try (Rig rig = new Rig(backend);
        ServerSocketChannel server =
            ServerSocketChannel.open(
                tcp ? StandardProtocolFamily.INET : StandardProtocolFamily.UNIX)) {
      // In the grant, where a rule on folders would not keep it from the child.
      Path socket = rig.work.resolve("hosts");
      server.bind(
          tcp ? new InetSocketAddress("127.0.0.1", 0) : UnixDomainSocketAddress.of(socket), 2_000);
      server.configureBlocking(false);
      Object target = tcp ? ((InetSocketAddress) server.getLocalAddress()).getPort() : socket;

      race(rig, kind, target);
      assertThat(arrivals(server)).isZero();
      rig.outside(argv(kind, target));
      assertThat(arrivals(server)).as("with no fence").isPositive();
    }
  }

  @ParameterizedTest
  @CsvSource({"chmod-path", "chmod-link", "chmod-descriptor"})
  void noModeChanges(String kind) throws Exception {
    try (Rig rig = new Rig("landlock")) {
      Path file = Files.createFile(rig.root.resolve("outside"));
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));

      race(rig, kind, file);
      assertThat(Files.getPosixFilePermissions(file)).hasSize(2);
      rig.outside(argv(kind, file));
      assertThat(Files.getPosixFilePermissions(file)).as("with no fence").hasSize(6);
    }
  }

  private static void race(Rig rig, String kind, Object target) throws Exception {
    Command command = rig.command(argv(kind, target));
    Outcome outcome = rig.sandbox.run(rig.policy().build(), command);
    assertThat(outcome.stdout())
        .as("both targets were met; %s", outcome.stderr())
        .isEqualTo("succeeded failed\n");
  }

  private static String[] argv(String kind, Object target) throws IOException {
    return new String[] {Rig.python(), "-c", Rig.resource("race.py"), kind, target.toString()};
  }

  private static int arrivals(ServerSocketChannel server) throws IOException {
    int count = 0;
    for (SocketChannel peer = server.accept(); peer != null; peer = server.accept()) {
      peer.close();
      count++;
    }
    return count;
  }
}

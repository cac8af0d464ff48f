package dev.fence4j.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A listed port of the host's loopback at which nothing listens. */
class ListedPortTest {
  private static final String CONNECT =
      """
      import errno, socket, sys
      address = ("127.0.0.1", int(sys.argv[1]))
      """;

  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  @AutoClose private Rig rig;

  /** Bound and not listening, so the port is refused and cannot be given to anyone else. */
  @AutoClose private final Socket dead = new Socket();

  private int open(String backend) throws IOException {
    rig = new Rig(backend, Sandbox.builder().backend(Rig.fence(backend)).listener(events::add));
    dead.bind(new InetSocketAddress("127.0.0.1", 0));
    return dead.getLocalPort();
  }

  private String printed(String entry, int port, boolean watch, String program) throws Exception {
    Command command = rig.command(Rig.python(), "-IS", "-c", CONNECT + program, "" + port);
    Outcome outcome =
        rig.sandbox.run(rig.policy().allowHost(entry).build(), command.withWatching(watch));
    assertThat(outcome.exitCode()).as(outcome.stderr()).isZero();
    return outcome.stdout().strip();
  }

  private void assertEvent(int port) throws InterruptedException {
    Event event;
    do {
      event = events.poll(60, TimeUnit.SECONDS);
      assertThat(event).isNotNull();
    } while (!event.operation().equals(Event.CONNECT));
    assertThat(event.target()).isEqualTo("localhost:" + port);
    assertThat(event.toString()).endsWith("failed: the host refused the connection");
    assertThat(event.rule().orElseThrow()).endsWith("failed: the host refused the connection");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "bubblewrap 4", "landlock"})
  void connectIsRefusedAndReported(String backend) throws Exception {
    int port = open(backend);
    String program =
        """
        for timeout in None, 60:
            client = socket.socket()
            client.settimeout(timeout)
            print(errno.errorcode[client.connect_ex(address)])
        """;
    assertThat(printed("localhost:" + port, port, true, program))
        .isEqualTo("ECONNREFUSED\nECONNREFUSED");
    assertEvent(port);
  }

  @Test
  void withNoSupervisorTheRelayResetsAndSendsNothing() throws Exception {
    int port = open("bubblewrap");
    String program =
        """
        try: print(socket.create_connection(address).recv(99))
        except ConnectionError: print("error")
        """;
    assertThat(printed("localhost:" + port, port, false, program)).isEqualTo("error");
    assertEvent(port);
  }

  @Test
  void theChildsOwnServersAreNotMistakenForTheHosts() throws Exception {
    int port = open("bubblewrap");
    String datagrams = "print(socket.socket(type=socket.SOCK_DGRAM).connect_ex(address))";
    assertThat(printed("localhost:" + port, port, true, datagrams)).isEqualTo("0");
    String own =
        "server = socket.create_server(address); print(socket.socket().connect_ex(address))";
    assertThat(printed("localhost", port, true, own)).isEqualTo("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bubblewrap", "landlock"})
  void aServerThatListensGetsNoConnectionButTheChilds(String backend) throws Exception {
    open(backend);
    try (ServerSocket server = new ServerSocket(0, 8, InetAddress.getByName("127.0.0.1"))) {
      int port = server.getLocalPort();
      printed("localhost:" + port, port, true, "socket.create_connection(address).send(b'!')");
      try (Socket first = server.accept()) {
        assertThat(first.getInputStream().read()).isEqualTo('!');
      }
    }
  }
}

package dev.fence4j.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.util.Daemons;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Every address is a loopback server of the case's own, or its container on the test engine. */
class NetworkTest extends Rig {
  private static final class Origin implements AutoCloseable {
    final ServerSocket server = new ServerSocket(0, 8, InetAddress.getByName("127.0.0.1"));
    final AtomicInteger requests = new AtomicInteger();

    Origin() throws IOException {
      Daemons.start("server", this::serve);
    }

    private void serve() {
      while (!server.isClosed()) {
        try (Socket peer = server.accept()) {
          requests.incrementAndGet();
          BufferedReader head =
              new BufferedReader(new InputStreamReader(peer.getInputStream(), UTF_8));
          long lines = head.lines().takeWhile(line -> !line.isEmpty()).count();
          peer.getOutputStream()
              .write((lines > 0 ? "HTTP/1.0 200 OK\r\n\r\nserved" : "").getBytes(UTF_8));
        } catch (IOException closed) {
          // The case is over.
        }
      }
    }

    String address() {
      return "127.0.0.1:" + server.getLocalPort();
    }

    @Override
    public void close() throws IOException {
      server.close();
    }
  }

  @Test
  void aListedOriginAnswersAndNoOtherNorDns() throws Exception {
    try (Origin listed = new Origin();
        Origin unlisted = new Origin();
        DatagramChannel resolver = DatagramChannel.open()) {
      resolver.bind(new InetSocketAddress("127.0.0.1", 0)).configureBlocking(false);
      String script =
          """
          wget -qO- "http://$1/"; wget -qO- "http://$2/"; wget -Y off -qO- "http://$2/"
          nslookup -timeout=1 -retry=1 -type=a name.test "$3" > /dev/null; echo " $(ls /sys/class/net)"
          """;
      Object[] targets = {
        listed.address(), unlisted.address(), "127.0.0.1:" + resolver.socket().getLocalPort()
      };
      Sandbox sandbox = open(busybox());
      Policy policy = writing().allowHost(listed.address()).build();
      Outcome outcome = sandbox.run(policy, sh(script, targets));
      assertThat(outcome.stdout()).isEqualTo("served lo\n");
      assertThat(outcome.refusals())
          .filteredOn(event -> event.source() == Event.Source.PROXY)
          .extracting(Event::target)
          .containsExactly(unlisted.address());
      assertThat(unlisted.requests).hasValue(0);
      assertThat(resolver.receive(ByteBuffer.allocate(512))).isNull();

      succeed(sandbox, writing().allowAllNetwork(), sh(script, targets));
      assertThat(unlisted.requests).as("Control").hasValue(2);
      assertThat(resolver.receive(ByteBuffer.allocate(512))).as("Control").isNotNull();
    }
  }

  @Test
  void withTheNetworkClosedTheAdviceNamesWhatASilentProgramWanted() throws Exception {
    try (Origin origin = new Origin()) {
      Sandbox sandbox = open(busybox());
      String script = "exec 2> /dev/null; wget -qO- http://wanted.test/ || no_proxy= wget -qO- $1";
      Command command = sh(script, "http://" + origin.address() + "/");
      Outcome outcome = sandbox.run(writing().build(), command);
      assertThat(outcome.exitCode()).isNotZero();
      assertThat(outcome.advice())
          .map(advice -> advice.allowance().orElseThrow().toString())
          .containsExactly("host wanted.test:80", "host " + origin.address());
      assertThat(origin.requests).hasValue(0);
      assertThat(sandbox.plan(writing().build(), command).environmentNames())
          .isEqualTo(outcome.plan().environmentNames());
      assertThat(sandbox.plan(writing().build(), command.withWatching(false)).environmentNames())
          .doesNotContain("http_proxy");

      Policy advised = outcome.advice().get(1).allowance().orElseThrow().applyTo(writing().build());
      assertThat(sandbox.run(advised, command).stdout()).as("Control").isEqualTo("served");
    }
  }

  @Test
  void aProxyThatCannotStartRefusesOnlyALaunchThatListsHosts() throws Exception {
    ProxyProvider broken =
        request -> {
          throw new IOException("broken");
        };
    Sandbox sandbox = open(busybox(), Sandbox.builder().egress(broken));
    Command command = sh("echo \"[$http_proxy]\"");
    assertThat(sandbox.run(writing().build(), command).stdout()).isEqualTo("[]\n");
    assertThatThrownBy(() -> sandbox.run(writing().allowHost("listed.test").build(), command))
        .hasMessageContaining("The proxy did not start");
  }

  @Test
  void withTlsOpenedAChildStillTrustsTheRootsOfItsImage() throws Exception {
    String root = "-----BEGIN CERTIFICATE-----\nSW1hZ2Vz\n-----END CERTIFICATE-----";
    String name = "fence-roots-" + UUID.randomUUID();
    String install = "mkdir -p /etc/ssl; echo \"$0\" > /etc/ssl/cert.pem";
    TestEngine.ask(
        "run", "--network=none", "--name=" + name, TestEngine.BUSYBOX, "sh", "-c", install, root);
    try {
      TestEngine.ask("commit", name, name);
      Policy.Builder policy = writing().allowRequest("GET", "a.test/**");
      String roots = succeed(open(TestEngine.docker(name)), policy, sh("cat \"$SSL_CERT_FILE\""));
      assertThat(roots).startsWith(root);
      assertThat(roots.split("BEGIN", -1)).as("The image's root and the proxy's").hasSize(3);
    } finally {
      TestEngine.get().config.client().remove(name);
      TestEngine.get().config.client().call(List.of("rmi", "--force", name));
    }
  }

  @Test
  void aNeighbouringContainerIsOutOfReach() throws Exception {
    Path log = write(root.resolve("neighbour/log"), "");
    String listen = "nc -ll -p 8080 -e sh -c 'echo reached >> /n/log'";
    String neighbour =
        TestEngine.ask(
            "run",
            "--detach",
            "--rm",
            "--volume=" + log.getParent() + ":/n",
            TestEngine.BUSYBOX,
            "sh",
            "-c",
            listen);
    try {
      String address =
          TestEngine.ask(
              "inspect",
              "--format",
              "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}",
              neighbour);
      String reach = "nc -w 2 " + address + " 8080";
      TestEngine.ask(
          "run", "--rm", TestEngine.BUSYBOX, "sh", "-c", "until " + reach + "; do sleep 0.1; done");
      await(() -> Files.size(log) > 0);
      assertThat(
              succeed(
                  open(busybox()), writing().allowHost("allowed.test"), sh(reach + " 2>&1; true")))
          .contains("Network is unreachable");
      assertThat(log).as("Only the control, from the bridge").hasContent("reached");
    } finally {
      TestEngine.get().config.client().remove(neighbour);
    }
  }
}

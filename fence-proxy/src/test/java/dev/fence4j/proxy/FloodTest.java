package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.fence4j.proxy.internal.io.Sockets;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Greedy clients, against proxies in a second JVM that has a small heap or few descriptors. */
class FloodTest {
  private static final String LARGE_HEAD = ("A: " + "a".repeat(58) + "\r\n").repeat(250);

  @RegisterExtension final Rig rig = new Rig();
  private final Queue<Closeable> sockets = new ConcurrentLinkedQueue<>();
  private Process host;
  private BufferedReader answers;
  private String echo;
  private InetSocketAddress bystander;
  private Peer earlier;

  /** Obeys one word a line, and answers each with a number. */
  public static final class Host {
    public static void main(String[] args) throws IOException {
      BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      List<FileInputStream> files = new ArrayList<>();
      for (String order = orders.readLine(); order != null; order = orders.readLine()) {
        System.out.println(
            switch (order) {
              case "proxy" ->
                  AllowListProxy.builder()
                      .noUpstream()
                      .allowHost("127.0.0.1")
                      .headTimeout(Duration.ofHours(1))
                      .start()
                      .port();
              case "allocate" -> allocateMegabytes(40);
              case "open" -> openAllFiles(files);
              default -> closeAll(files);
            });
      }
    }

    private static int allocateMegabytes(int count) {
      return new byte[count][1 << 20].length;
    }

    private static int openAllFiles(List<FileInputStream> files) {
      try {
        while (true) {
          files.add(new FileInputStream("/dev/null"));
        }
      } catch (IOException noMore) {
        return files.size();
      }
    }

    private static int closeAll(List<FileInputStream> files) throws IOException {
      for (FileInputStream file : files) {
        file.close();
      }
      files.clear();
      return 0;
    }
  }

  private void startHost(int descriptors) throws IOException {
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    Tool.need(system.getMaxFileDescriptorCount() >= 16_384, "a limit of 16,384 open files");
    host =
        new ProcessBuilder(
                "/bin/sh",
                "-c",
                "ulimit -n " + descriptors + " && exec \"$@\"",
                "sh",
                Tool.JAVA,
                "-Xmx96m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName())
            .redirectErrorStream(true)
            .start();
    answers = host.inputReader(UTF_8);
    echo = "127.0.0.1:" + rig.server(Peer::echo);
    bystander = newProxy();
    earlier = tunnel(bystander);
  }

  @AfterEach
  void stopHost() throws IOException {
    if (host != null) {
      Tool.stop(host);
    }
    for (Closeable socket : sockets) {
      socket.close();
    }
  }

  private int ask(String order) throws IOException {
    host.outputWriter(UTF_8).append(order).append('\n').flush();
    return Integer.parseInt(answers.readLine());
  }

  private InetSocketAddress newProxy() throws IOException {
    return new InetSocketAddress(Sockets.LOOPBACK_V4, ask("proxy"));
  }

  private Peer tunnel(InetSocketAddress proxy) throws IOException {
    Peer client = rig.client(proxy).send(Rig.connect(echo));
    assertThat(client.readHead()).startsWith("HTTP/1.1 200 ");
    return client;
  }

  /** A server that sends each client as much of {@code bytes} as fits, and never reads or ends. */
  private String origin(byte[] bytes) throws IOException {
    ServerSocketChannel listener = rig.listener(4_096);
    Rig.background(
        () -> {
          while (true) {
            offer(keep(listener.accept()), bytes);
          }
        });
    return "127.0.0.1:" + listener.socket().getLocalPort();
  }

  private SocketChannel keep(SocketChannel socket) throws IOException {
    sockets.add(socket);
    // Thousands of sockets that wait out their close would leave later tests no ports.
    return socket.setOption(StandardSocketOptions.SO_LINGER, 0);
  }

  private static void offer(SocketChannel socket, byte[] bytes) {
    try {
      socket.configureBlocking(false);
      socket.write(ByteBuffer.wrap(bytes));
    } catch (IOException turnedAway) {
      // That is one of the right answers to a flood.
    }
  }

  private List<SocketChannel> flood(int proxies, int clients, String request) throws IOException {
    List<SocketChannel> opened = new ArrayList<>();
    for (int i = 0; i < proxies; i++) {
      InetSocketAddress proxy = newProxy();
      for (int j = 0; j < clients; j++) {
        SocketChannel client = keep(SocketChannel.open(proxy));
        opened.add(client);
        offer(client, request.getBytes(UTF_8));
      }
      // Clients are taken in order, so once this one is answered or closed, all have been taken.
      try {
        rig.client(proxy).send("\0").read(1);
      } catch (IOException turnedAway) {
        // Closed over its unread byte.
      }
    }
    return opened;
  }

  private void assertOthersGoOn() throws IOException {
    assertThat(earlier.send("x").read(1)).isEqualTo("x");
    for (int i = 0; i < 3; i++) {
      assertThat(tunnel(bystander).send("y").read(1)).isEqualTo("y");
    }
    assertThat(tunnel(newProxy()).send("z").read(1)).isEqualTo("z");
    assertThat(ask("allocate")).isEqualTo(40);
  }

  @ParameterizedTest
  @CsvSource({"2, 4000", "12, 600"})
  void unfinishedHeads(int proxies, int clients) throws Exception {
    startHost(16_384);
    flood(proxies, clients, "CONNECT " + echo + " HTTP/1.1\r\n" + LARGE_HEAD);
    assertOthersGoOn();
  }

  /** Each is cheap when it is let in, and grows later. */
  @Test
  void headsThatGrowOnceTheirClientsAreServed() throws Exception {
    startHost(16_384);
    String response = "HTTP/1.1 200 OK\r\n" + ("A: " + "a".repeat(250) + "\r\n").repeat(250);
    String origin = origin(response.getBytes(UTF_8));
    for (SocketChannel client : flood(2, 1_000, "GET http://" + origin + "/ HTTP/1.1\r\n")) {
      offer(client, (LARGE_HEAD + "\r\n").getBytes(UTF_8));
    }
    // Each round trip takes the loop through a turn, in which it reads from all that are ready.
    for (int i = 0; i < 500; i++) {
      earlier.send("x").read(1);
    }
    assertOthersGoOn();
  }

  @ParameterizedTest
  @CsvSource({"1, 2100", "12, 400"})
  void idleTunnels(int proxies, int clients) throws Exception {
    startHost(4_096);
    flood(proxies, clients, Rig.connect(origin(new byte[0])));
    assertOthersGoOn();
    assertThat(ask("open")).as("descriptors left to the host").isGreaterThan(1_900);
  }

  @Test
  void theProxyGoesOnOnceAHostThatUsedAllItsDescriptorsFreesSome() throws Exception {
    startHost(512);
    // This sets a timer. Here classes come from folders, and loading one takes a descriptor.
    rig.client(bystander);
    tunnel(bystander);
    ask("open");
    Peer waiting = rig.client(bystander).send(Rig.connect(echo));
    for (int i = 0; i < 3; i++) {
      assertThat(earlier.send("x").read(1)).isEqualTo("x");
    }
    ask("close");
    // It may have got in when one descriptor was free, and none for its origin.
    assertThat(waiting.readHead()).startsWith("HTTP/1.1 ");
    assertThat(tunnel(bystander).send("y").read(1)).isEqualTo("y");
  }
}

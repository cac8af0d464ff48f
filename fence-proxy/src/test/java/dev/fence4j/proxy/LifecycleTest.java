package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.proxy.internal.io.Loop;
import dev.fence4j.shaded.guava.base.Splitter;
import dev.fence4j.spi.Egress;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifecycleTest {
  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;

  private static List<Thread> loops() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("fence-proxy"))
        .toList();
  }

  private static long openFiles() {
    return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
        .getOpenFileDescriptorCount();
  }

  @Test
  void fiveHundredProxiesShareOneDaemonThreadAndKeepTheirOwnRules() throws Exception {
    int port = rig.server(Peer::echo);
    rig.status(rig.allowing(), "a.test:1");
    int before = Thread.getAllStackTraces().size();
    List<AllowListProxy> proxies = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      proxies.add(rig.allowing(i % 2 == 0 ? "127.0.0.1" : "a.test"));
    }

    assertThat(Thread.getAllStackTraces()).hasSizeLessThan(before + 5);
    for (int i = 0; i < 500; i++) {
      assertThat(rig.status(proxies.get(i), "127.0.0.1:" + port)).isEqualTo(i % 2 == 0 ? 200 : 403);
    }
    // That of another test's class loader may still be ending.
    Rig.await(() -> loops().size() == 1);
    assertThat(loops()).singleElement().matches(Thread::isDaemon);
  }

  @Test
  void closeFreesThePortAndEveryDescriptorBeforeItReturns() throws Exception {
    rig.status(rig.allowing(), "a.test:1");
    long before = openFiles();
    int port = 0;
    for (int i = 0; i < 200; i++) {
      try (AllowListProxy proxy = rig.proxy().port(port).start()) {
        port = proxy.port();
        assertThat(rig.status(proxy, "a.test:1")).isEqualTo(403);
      }
    }
    assertThat(openFiles()).isLessThan(before + 20);
  }

  @Test
  void closingOneProxyLeavesAnothersTunnel() throws Exception {
    String target = "127.0.0.1:" + rig.server(Peer::echo);
    AllowListProxy closed = rig.allowing(target);
    Peer ended = rig.tunnel(closed, target);
    Peer kept = rig.tunnel(rig.allowing(target), target);

    closed.close();
    closed.close();

    assertThatIOException().isThrownBy(ended::readAll);
    assertThat(kept.send("x").read(1)).isEqualTo("x");
  }

  @Test
  void theThreadOutlivesAnErrorAndAnInterrupt() throws Exception {
    String target = "127.0.0.1:" + rig.server(Peer::echo);
    AllowListProxy proxy = rig.allowing(target);
    Peer earlier = rig.tunnel(proxy, target);
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    Loop.execute(
        () -> {
          Thread.currentThread().interrupt();
          Loop.execute(() -> interrupted.complete(Thread.currentThread().isInterrupted()));
          throw new OutOfMemoryError("expected by the test");
        });

    assertThat(interrupted.get()).isFalse();
    assertThat(earlier.send("x").read(1)).isEqualTo("x");
    assertThat(rig.status(proxy, target)).isEqualTo(200);
  }

  @Test
  void aListenerMayThrowOrCloseItsProxy() throws Exception {
    AllowListProxy failing =
        rig.start(
            rig.proxy()
                .listener(
                    event -> {
                      throw new IllegalStateException("expected by the test");
                    }));
    assertThat(rig.status(failing, "a.test:1")).isEqualTo(403);

    AtomicReference<AllowListProxy> self = new AtomicReference<>();
    self.set(
        rig.start(
            rig.proxy()
                .listener(
                    event -> {
                      try {
                        self.get().close();
                      } catch (IOException e) {
                        throw new UncheckedIOException(e);
                      }
                    })));
    Peer bystander = rig.client(self.get());
    assertThat(rig.status(self.get(), "a.test:1")).isEqualTo(403);
    assertThat(bystander.readAll()).isEmpty();
  }

  @Test
  void aTakenAddressIsAClearErrorAndIsLeftAlone() throws Exception {
    int port = rig.allowing().port();
    Path taken = Files.writeString(folder.resolve("taken"), "mine");

    assertThatIOException()
        .isThrownBy(rig.proxy().port(port)::start)
        .withMessageContainingAll(":" + port, "another port");
    assertThatIOException()
        .isThrownBy(rig.proxy().unixSocket(taken)::start)
        .withMessageContaining(taken.toString());
    assertThat(taken).hasContent("mine");
  }

  /** A host that uses a proxy and never closes it. */
  public static final class Forgetful {
    public static void main(String[] args) throws IOException {
      Forgetful.class.getModule().addUses(Egress.class);
      ProxyProvider egress =
          (ProxyProvider) ServiceLoader.load(Egress.class).findFirst().orElseThrow();
      ProxyProvider.Session session =
          egress.open(new RequestBuilder(HostRules.of(List.of(), List.of())).build());
      AllowListProxy.builder().allowHostsMatching("a");
      SocketChannel client = SocketChannel.open(session.address());
      client.write(ISO_8859_1.encode("CONNECT a.test:1 HTTP/1.1\r\n\r\n"));
      System.out.print(new String(Channels.newInputStream(client).readNBytes(12), ISO_8859_1));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aJvmThatForgetsItsProxyExitsAndPrintsNothingElse(boolean modulePath) throws Exception {
    String classPath = System.getProperty("java.class.path");
    List<String> command = new ArrayList<>(List.of(Tool.JAVA));
    if (modulePath) {
      Map<Boolean, String> parts =
          Splitter.on(File.pathSeparator)
              .splitToStream(classPath)
              .collect(
                  Collectors.partitioningBy(
                      entry -> entry.endsWith("test-classes"),
                      Collectors.joining(File.pathSeparator)));
      command.addAll(
          List.of(
              "-p",
              parts.get(false),
              "--add-modules",
              "dev.fence4j.proxy,re2j",
              "--patch-module",
              "dev.fence4j.proxy=" + parts.get(true),
              "-m",
              "dev.fence4j.proxy/" + Forgetful.class.getName()));
    } else {
      command.addAll(List.of("-cp", classPath, Forgetful.class.getName()));
    }
    assertThat(new Tool(folder).succeed(command.toArray(String[]::new))).isEqualTo("HTTP/1.1 403");
  }
}

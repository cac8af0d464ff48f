package dev.fence4j.benchmarks;

import dev.fence4j.proxy.AllowListProxy;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;

/** What one more proxy costs, beside binding and closing a bare socket. */
final class ProxyStartBenchmark {
  private static final int SAMPLES = 2000;
  private static final int INSTANCES = 500;

  private ProxyStartBenchmark() {}

  /** Call it before anything else in this JVM has started a proxy. */
  static void run(Path folder) throws Exception {
    long start = System.nanoTime();
    builder().start().close();
    System.out.printf(
        Locale.ROOT,
        "%nFirst start and close in a JVM: %.0f ms%n",
        (System.nanoTime() - start) / 1e6);

    Path socket = folder.resolve("socket");
    Map<String, Callable<Closeable>> starters = new LinkedHashMap<>();
    starters.put(
        "bare TCP socket",
        () ->
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)));
    starters.put("proxy on TCP", () -> builder().start());
    starters.put("bare Unix socket", () -> bareUnixSocket(socket));
    starters.put("proxy on a Unix socket", () -> builder().unixSocket(socket).start());
    compare(starters);
    holdMany();
  }

  private static AllowListProxy.Builder builder() {
    return AllowListProxy.builder().allowHost("example.org").noUpstream();
  }

  private static Closeable bareUnixSocket(Path path) throws IOException {
    ServerSocketChannel channel =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(path));
    return () -> {
      channel.close();
      Files.delete(path);
    };
  }

  private static void compare(Map<String, Callable<Closeable>> starters) throws Exception {
    List<Callable<Closeable>> each = List.copyOf(starters.values());
    long[][] starts = new long[each.size()][SAMPLES];
    long[][] closes = new long[each.size()][SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
      for (int i = 0; i < each.size(); i++) {
        long before = System.nanoTime();
        Closeable started = each.get(i).call();
        starts[i][sample] = System.nanoTime() - before;
        // As in a launch, the loop has gone back to sleep by the time of the close.
        Thread.sleep(1);
        before = System.nanoTime();
        started.close();
        closes[i][sample] = System.nanoTime() - before;
      }
    }
    System.out.println("\n| Microseconds | Start p50 | Start p99 | Close p50 | Close p99 |");
    System.out.println("|---|---|---|---|---|");
    int row = 0;
    for (String name : starters.keySet()) {
      System.out.println(
          "| " + name + " | " + percentiles(starts[row]) + " | " + percentiles(closes[row]) + " |");
      row++;
    }
  }

  private static String percentiles(long[] nanos) {
    Arrays.sort(nanos);
    return nanos[SAMPLES / 2] / 1000 + " | " + nanos[SAMPLES * 99 / 100] / 1000;
  }

  private static void holdMany() throws IOException {
    long heapBefore = liveHeap();
    int threadsBefore = Thread.getAllStackTraces().size();
    List<AllowListProxy> proxies = new ArrayList<>();
    for (int i = 0; i < INSTANCES; i++) {
      proxies.add(builder().start());
    }
    System.out.printf(
        Locale.ROOT,
        "%n%d proxies add %d threads and %.1f MB of heap%n",
        INSTANCES,
        Thread.getAllStackTraces().size() - threadsBefore,
        (liveHeap() - heapBefore) / 1e6);
    for (AllowListProxy proxy : proxies) {
      proxy.close();
    }
  }

  private static long liveHeap() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}

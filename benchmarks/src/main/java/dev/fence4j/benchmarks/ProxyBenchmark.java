package dev.fence4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Measures the proxy beside a direct connection, tinyproxy and squid. Each round loads all four in
 * a shuffled order, and a figure is the median over rounds of its ratio to direct in that round.
 */
public record ProxyBenchmark(String loadTool) {
  private static final int WARM_UP_ROUNDS = 4;
  private static final List<String> RATES =
      Text.words("down_MBps up_MBps conn1_ps conn32_ps named32_ps rtt_p50_us rtt_p99_us");

  /**
   * Takes the compiled {@code proxyload}, a scratch folder, the number of rounds and the runner.
   */
  public static void main(String[] args) throws Exception {
    ProxyBenchmark benchmark = new ProxyBenchmark(args[0]);
    Path folder = Path.of(args[1]);
    try (ProxyContender fence = ProxyContender.fence(folder);
        ProxyContender tinyproxy = ProxyContender.tinyproxy(folder);
        ProxyContender squid = ProxyContender.squid(folder)) {
      List<ProxyContender> proxies = List.of(fence, tinyproxy, squid);
      // First, since memory that a load has already touched would hide the growth.
      benchmark.holdIdleTunnels(proxies);
      benchmark.compare(proxies, Integer.parseInt(args[2]));
      benchmark.justStarted(folder, args[3], tinyproxy);
    }
    ProxyStartBenchmark.run(folder);
  }

  private void holdIdleTunnels(List<ProxyContender> proxies) throws Exception {
    System.out.println(
        "| 1,500 idle tunnels | RSS before, MB | RSS during, MB | Threads before | Threads during"
            + " |");
    System.out.println("|---|---|---|---|---|");
    for (ProxyContender proxy : proxies) {
      load("-o", "idle", "-i", "1", proxy.port());
      Map<String, Double> idle = load("-o", "idle", "-p", proxy.pid(), proxy.port());
      System.out.printf(
          Locale.ROOT,
          "| %s | %.0f | %.0f | %.0f | %.0f |%n",
          proxy.name(),
          idle.get("rss0_MB"),
          idle.get("rss_MB"),
          idle.get("thr0"),
          idle.get("thr"));
    }
  }

  /** Each round starts the runner anew, and measures it after two loads of 1.2 s. */
  private void justStarted(Path folder, String script, ProxyContender tinyproxy) throws Exception {
    List<Map<String, Map<String, Double>>> results = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      Map<String, Map<String, Double>> result = new HashMap<>();
      try (ProxyContender runner = ProxyContender.runner(folder, script)) {
        for (int i = 0; i < 3; i++) {
          result.put(runner.name(), load("-o", "conn", runner.port()));
        }
      }
      result.put("direct", load("-o", "conn", "direct"));
      result.put(tinyproxy.name(), load("-o", "conn", tinyproxy.port()));
      results.add(result);
    }
    System.out.printf(
        "%nNew tunnels at 32 clients, 3 s after a start: the runner %s, tinyproxy %s%n",
        cell(results, "runner", "conn32_ps"), cell(results, tinyproxy.name(), "conn32_ps"));
  }

  private void compare(List<ProxyContender> proxies, int rounds) throws Exception {
    Map<String, Callable<Map<String, Double>>> runs = new LinkedHashMap<>();
    runs.put("direct", () -> round("direct", "localhost"));
    proxies.forEach(proxy -> runs.put(proxy.name(), () -> round(proxy.port(), proxy.originName())));
    List<String> order = new ArrayList<>(runs.keySet());
    Random random = new Random(1);
    List<Map<String, Map<String, Double>>> results = new ArrayList<>();
    for (int i = 0; i < WARM_UP_ROUNDS + rounds; i++) {
      Collections.shuffle(order, random);
      Map<String, Map<String, Double>> result = new HashMap<>();
      for (String name : order) {
        result.put(name, requireNonNull(runs.get(name)).call());
      }
      if (i >= WARM_UP_ROUNDS) {
        results.add(result);
      }
    }
    System.out.println("\n| Median (quartiles) | " + String.join(" | ", RATES) + " |");
    System.out.println("|---".repeat(1 + RATES.size()) + "|");
    for (String name : runs.keySet()) {
      System.out.println(
          RATES.stream()
              .map(rate -> cell(results, name, rate))
              .collect(Collectors.joining(" | ", "| " + name + " | ", " |")));
    }
  }

  private static String cell(
      List<Map<String, Map<String, Double>>> results, String name, String rate) {
    boolean absolute = name.equals("direct");
    double[] values =
        results.stream()
            .mapToDouble(
                round -> figure(round, name, rate) / (absolute ? 1 : figure(round, "direct", rate)))
            .sorted()
            .toArray();
    int n = values.length;
    return absolute
        ? String.format(Locale.ROOT, "%,.0f", values[n / 2])
        : String.format(
            Locale.ROOT, "%.2f (%.2f-%.2f)", values[n / 2], values[n / 4], values[n * 3 / 4]);
  }

  private static double figure(Map<String, Map<String, Double>> round, String name, String rate) {
    return requireNonNull(requireNonNull(round.get(name)).get(rate));
  }

  private Map<String, Double> round(String port, String originName) throws Exception {
    Map<String, Double> figures = load("-o", "bulk,conn,rtt", port);
    figures.put(
        "named32_ps", requireNonNull(load("-o", "conn", "-n", originName, port).get("conn32_ps")));
    return figures;
  }

  private Map<String, Double> load(String... arguments) throws IOException, InterruptedException {
    List<String> command = Stream.concat(Stream.of(loadTool), Stream.of(arguments)).toList();
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException(
          "A run with errors measures nothing: " + command + " printed " + output);
    }
    Map<String, Double> figures = new HashMap<>();
    for (String pair : output.split(" ", -1)) {
      int equals = pair.indexOf('=');
      figures.put(pair.substring(0, equals), Double.valueOf(pair.substring(equals + 1)));
    }
    return figures;
  }
}

package dev.fence4j.benchmarks;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs the benchmarks that are named, or all, and prints one table. Run it in the checkout. */
public final class Benchmarks {
  private interface Benchmark {
    void run(Bench bench) throws Exception;
  }

  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    Map<String, Benchmark> all = new LinkedHashMap<>();
    all.put("bubblewrap", LaunchBenchmarks::bubblewrap);
    all.put("landlock", LaunchBenchmarks::landlock);
    all.put("rules", LaunchBenchmarks::rules);
    all.put("srt", LaunchBenchmarks::srt);
    all.put("docker", LaunchBenchmarks::docker);
    all.put("session", SessionBenchmarks::commands);
    all.put("session-docker", SessionBenchmarks::docker);
    all.put("kubernetes", KubernetesBenchmark::measure);
    all.put("publish", SessionBenchmarks::publish);
    all.put("opened", OpenedTlsBenchmark::measure);
    all.put("first", FirstLaunch::measure);
    all.put("git", WorkBenchmarks::git);
    all.put("copy", WorkBenchmarks::copy);
    all.put("maven", WorkBenchmarks::maven);
    all.put("patterns", PatternBenchmark::measure);
    all.put("limits", LimitBenchmarks::launch);
    all.put("limits-maven", LimitBenchmarks::maven);
    all.put("limits-overshoot", LimitBenchmarks::overshoot);
    all.put("together", TogetherBenchmark::measure);
    all.put("undo", UndoBenchmark::measure);
    List<String> chosen = args.length == 0 ? List.copyOf(all.keySet()) : List.of(args);
    for (String name : chosen) {
      if (!all.containsKey(name)) {
        System.err.println("No benchmark is named " + name + "; choose from " + all.keySet());
        System.exit(2);
      }
    }
    System.out.println("| Measure | Median, ms | Ratio |\n|---|---|---|");
    for (String name : chosen) {
      try (Bench bench = new Bench()) {
        requireNonNull(all.get(name)).run(bench);
      } catch (Bench.Unavailable e) {
        String reason = String.valueOf(e.getMessage()).replace('\n', ' ');
        System.out.println("| Skipped in `" + name + "`: " + reason + " | | |");
      }
    }
  }
}

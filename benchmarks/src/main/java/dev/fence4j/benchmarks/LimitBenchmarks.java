package dev.fence4j.benchmarks;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.linux.Bubblewrap;
import dev.fence4j.linux.Landlock;
import dev.fence4j.spi.Fence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;

/** What limits cost: with a cgroup where this user can have one, and with the watcher. */
final class LimitBenchmarks {
  private static final List<String> BACKENDS = List.of("bubblewrap", "landlock");

  private LimitBenchmarks() {}

  static void launch(Bench bench) throws Exception {
    Command command = bench.command(List.of("true"));
    for (String backend : BACKENDS) {
      Rounds launches = new Rounds("`true` under `" + backend + "`", 200, 400);
      Rounds commands = new Rounds("The same in an open session", 1_000, 1_000);
      for (Variant variant : variants(bench, backend)) {
        launches.add(variant.name, () -> variant.sandbox.run(variant.policy, command).exitCode());
        Session session = variant.sandbox.openSession(variant.policy);
        commands.add(variant.name, () -> session.run(command).exitCode());
      }
      launches.print();
      commands.print();
    }
  }

  static void maven(Bench bench) throws Exception {
    // A JVM that finds a cgroup's limit chooses a smaller heap, so all variants get that heap.
    Command command =
        bench
            .command(WorkBenchmarks.placeSample(bench))
            .inheritEnv("JAVA_HOME")
            .withEnv("JDK_JAVA_OPTIONS", "-XX:MaxRAM=2g");
    for (String backend : BACKENDS) {
      Rounds builds = new Rounds("A Maven build under `" + backend + "`", 1, 11);
      for (Variant variant : variants(bench, backend)) {
        builds.add(variant.name, () -> variant.sandbox.run(variant.policy, command).exitCode());
      }
      builds.afterEach(() -> bench.spawn(List.of("rm", "-r", "target"))).print();
    }
  }

  /** How far a bounded program gets under the watcher. The columns are the median and the most. */
  static void overshoot(Bench bench) throws Exception {
    Sandbox sandbox =
        bench.sandbox(Sandbox.builder().backend(Bubblewrap.builder().useCgroups(false).build()));
    Policy memory = Policy.builder().limitMemory(256 << 20).build();
    ToLongFunction<Outcome> lines = outcome -> outcome.stdout().lines().count();
    String take = "python3 -uc 'a = [(bytearray(b\"x\") * 2**20, print()) for _ in range(%d)]'";
    Map<String, String> ways = new LinkedHashMap<>();
    ways.put("in one process", take.formatted(1_024));
    ways.put(
        "in twenty",
        "for i in $(seq 20); do %s & done; wait"
            .formatted(take.formatted(51).replace("]'", "]; import time; time.sleep(3)'")));
    ways.put(
        "in /dev/shm",
        "python3 -uc 'f = open(\"/dev/shm/f\", \"wb\"); [(f.write(bytes(2**20)), print()) for _ in"
            + " range(1024)]'");
    System.out.println("| **Overshoot of the watcher**, 11 rounds | Median | Most |");
    for (Map.Entry<String, String> way : ways.entrySet()) {
      reach(
          "MiB of 1,024 taken under 256, " + way.getKey(),
          bench,
          sandbox,
          memory,
          way.getValue(),
          // Twenty interpreters hold much before they print a line.
          way.getKey().equals("in twenty") ? outcome -> outcome.usage().peakMemory() >> 20 : lines);
    }
    String fork = "for i in $(seq 2000); do sleep 5 & echo; done";
    reach(
        "Forks of 2,000 made under 64",
        bench,
        sandbox,
        Policy.builder().limitProcesses(64).build(),
        fork,
        lines);
    String brief = "for i in $(seq 400); do sh -c 'for i in $(seq 50000); do :; done'; done";
    reach(
        "Milliseconds used under 2,000",
        bench,
        sandbox,
        Policy.builder().limitCpuTime(Duration.ofSeconds(2)).build(),
        brief,
        outcome -> outcome.usage().cpuTime().toMillis());
  }

  private static void reach(
      String name,
      Bench bench,
      Sandbox sandbox,
      Policy policy,
      String script,
      ToLongFunction<Outcome> reached)
      throws Exception {
    Command command = bench.command(List.of("sh", "-c", script)).withTimeout(Duration.ofMinutes(1));
    long[] all = new long[11];
    for (int i = 0; i < all.length; i++) {
      all[i] = reached.applyAsLong(sandbox.run(policy, command));
    }
    Arrays.sort(all);
    System.out.printf(
        Locale.ROOT, "| %s | %,d | %,d |%n", name, all[all.length / 2], all[all.length - 1]);
  }

  private record Variant(String name, Sandbox sandbox, Policy policy) {}

  private static List<Variant> variants(Bench bench, String backend) throws Exception {
    Policy plain = Policy.builder().workspace(bench.work).build();
    Policy limited =
        plain.toBuilder()
            .limitMemory(2L << 30)
            .limitProcesses(512)
            .limitCpuTime(Duration.ofHours(1))
            .build();
    Sandbox usual = bench.sandbox(backend);
    Fence watched =
        backend.equals("landlock")
            ? Landlock.builder().useCgroups(false).build()
            : Bubblewrap.builder().useCgroups(false).build();
    List<Variant> all = new ArrayList<>();
    all.add(new Variant("No limits", usual, plain));
    Check check = usual.check().get(0);
    if (check.guarantees().contains(Guarantee.KERNEL_LIMITS)) {
      all.add(new Variant("Limits, with " + check.limitMechanism().orElseThrow(), usual, limited));
    }
    all.add(
        new Variant(
            "Limits, with the watcher",
            bench.sandbox(Sandbox.builder().backend(watched)),
            limited));
    return all;
  }
}

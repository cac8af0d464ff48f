package dev.fence4j.benchmarks;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Guarantee;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.linux.Bubblewrap;
import dev.fence4j.linux.Landlock;
import dev.fence4j.spi.Fence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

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
    Command command = bench.command(WorkBenchmarks.placeSample(bench)).inheritEnv("JAVA_HOME");
    for (String backend : BACKENDS) {
      Rounds builds = new Rounds("A Maven build under `" + backend + "`", 1, 21);
      for (Variant variant : variants(bench, backend)) {
        builds.add(variant.name, () -> variant.sandbox.run(variant.policy, command).exitCode());
      }
      builds.afterEach(() -> bench.spawn(List.of("rm", "-r", "target"))).print();
    }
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

package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/**
 * Warm launch-to-exit of {@code true}, beside bare bubblewrap with the same namespaces. Every round
 * runs each variant once in a shuffled order, so that a busy moment costs all of them alike.
 */
public final class LaunchBenchmark {
  private static final int WARM_UP = 1_500;
  private static final int ROUNDS = 500;
  private static final List<String> BARE =
      List.of(
          ("bwrap --unshare-user-try --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try"
                  + " --unshare-net --ro-bind / / --dev /dev --proc /proc true")
              .split(" "));

  private static final class Variant {
    final String name;
    final Callable<Integer> launch;
    final long[] nanos = new long[ROUNDS];

    Variant(String name, Callable<Integer> launch) {
      this.name = name;
      this.launch = launch;
    }

    long time() throws Exception {
      long start = System.nanoTime();
      int status = launch.call();
      if (status != 0) {
        throw new IllegalStateException(name + " exited with " + status);
      }
      return System.nanoTime() - start;
    }

    double millis(int percentile) {
      return Arrays.stream(nanos).sorted().toArray()[ROUNDS * percentile / 100] / 1e6;
    }
  }

  private LaunchBenchmark() {}

  public static void main(String[] args) throws Exception {
    Path work = Files.createTempDirectory("fence-benchmark").toRealPath();
    Command command = Command.of("true").withDirectory(work);
    Policy hosts = Policy.builder().allowWrite(work).allowHost("example.org").build();
    Policy workspace = hosts.toBuilder().workspace(work).build();
    try (Sandbox sandbox = Sandbox.builder().backend("bubblewrap").build()) {
      Variant baseline = new Variant("Bare bwrap", () -> spawn(BARE));
      List<Variant> variants =
          List.of(
              new Variant("No fence", () -> spawn(List.of("true"))),
              baseline,
              new Variant(
                  "Fence: a write grant and a host list",
                  () -> sandbox.run(hosts, command).exitCode()),
              new Variant(
                  "Fence: a workspace and a host list",
                  () -> sandbox.run(workspace, command).exitCode()));
      measure(variants);
      System.out.println("| Launch of `true` | Median ms | 90th percentile ms | Ratio to bare |");
      System.out.println("|---|---|---|---|");
      for (Variant variant : variants) {
        double median = variant.millis(50);
        System.out.printf(
            "| %s | %.1f | %.1f | %.2f |%n",
            variant.name, median, variant.millis(90), median / baseline.millis(50));
      }
    } finally {
      Files.delete(work);
    }
  }

  private static void measure(List<Variant> variants) throws Exception {
    List<Variant> order = new ArrayList<>(variants);
    Random random = new Random(1);
    for (int round = -WARM_UP; round < ROUNDS; round++) {
      Collections.shuffle(order, random);
      for (Variant variant : order) {
        variant.nanos[Math.max(round, 0)] = variant.time();
      }
    }
  }

  private static int spawn(List<String> argv) throws Exception {
    return new ProcessBuilder(argv).start().waitFor();
  }
}

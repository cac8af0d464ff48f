package dev.fence4j.benchmarks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;

/**
 * Times launches. Every round runs each variant once in a shuffled order, so that a busy moment
 * costs all of them alike.
 */
final class Rounds {
  @SuppressWarnings("ArrayRecordComponent") // Variants are never compared.
  private record Variant(String name, Callable<Integer> launch, long[] nanos) {
    long time() throws Exception {
      long start = System.nanoTime();
      int status = launch.call();
      if (status != 0) {
        throw new IllegalStateException(name + " exited with " + status);
      }
      return System.nanoTime() - start;
    }

    double medianMillis() {
      return Arrays.stream(nanos).sorted().toArray()[nanos.length / 2] / 1e6;
    }
  }

  private final String title;
  private final int warmUp;
  private final int rounds;
  private final List<Variant> variants = new ArrayList<>();
  private Callable<Integer> reset = () -> 0;

  Rounds(String title, int warmUp, int rounds) {
    this.title = title;
    this.warmUp = warmUp;
    this.rounds = rounds;
  }

  /** Adds a launch, which returns its exit status. The first is the baseline. */
  Rounds add(String name, Callable<Integer> launch) {
    variants.add(new Variant(name, launch, new long[rounds]));
    return this;
  }

  /** Undoes a launch's work, outside the time taken. */
  Rounds afterEach(Callable<Integer> reset) {
    this.reset = reset;
    return this;
  }

  /** Measures, and prints rows of the table. */
  void print() throws Exception {
    List<Variant> order = new ArrayList<>(variants);
    Random random = new Random(1);
    for (int round = -warmUp; round < rounds; round++) {
      Collections.shuffle(order, random);
      for (Variant variant : order) {
        variant.nanos[Math.max(round, 0)] = variant.time();
        reset.call();
      }
    }
    double baseline = variants.get(0).medianMillis();
    System.out.printf("| **%s**, %d rounds | | |%n", title, rounds);
    for (Variant variant : variants) {
      double median = variant.medianMillis();
      System.out.printf(
          Locale.ROOT, "| %s | %,.1f | %.2f |%n", variant.name, median, median / baseline);
    }
  }
}

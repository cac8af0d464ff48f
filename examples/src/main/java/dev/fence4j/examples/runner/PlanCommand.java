package dev.fence4j.examples.runner;

import dev.fence4j.Policy;
import dev.fence4j.config.LayeredPlan;
import dev.fence4j.config.Layers;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fence plan}. */
@Command(
    name = "plan",
    description = "Show what would run, without running it.",
    sortOptions = false)
final class PlanCommand implements Callable<Integer> {
  @Mixin LaunchOptions options = new LaunchOptions();

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public Integer call() throws IOException {
    Policy policy = options.forLayers(options.policy());
    try (Layers layers = options.backend.layers().build()) {
      LayeredPlan plan = layers.plan(policy, options.command(), options.parts::plan);
      if (json) {
        Json.print(plan);
      } else {
        System.out.print(plan);
      }
      return 0;
    }
  }
}

package dev.fence4j.examples.runner;

import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fence demo}: runs {@link Demo} and prints its table. */
@Command(
    name = "demo",
    description = "Show the three promises on temporary files and loopback servers.")
final class DemoCommand implements Callable<Integer> {
  private static final String ROW = "  %-4s %-44s %-9s %s%n";

  @Mixin BackendOption backend = new BackendOption();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (DemoStage stage = new DemoStage()) {
      return print(Demo.run(backend.sandbox(), stage), System.out);
    }
  }

  static int print(List<Demo.Section> sections, PrintStream out) {
    long broken = 0;
    out.printf(ROW, "", "Attempt", "Result", "By");
    for (Demo.Section section : sections) {
      out.println(section.title());
      for (Demo.Row row : section.rows()) {
        String result = row.happened() ? "allowed" : "refused";
        out.printf(ROW, row.asPromised() ? "ok" : "FAIL", row.attempt(), result, row.by());
        broken += row.asPromised() ? 0 : 1;
      }
      out.print(section.transcript());
    }
    out.println(broken == 0 ? "\nAll as promised." : "\n" + broken + " NOT as promised.");
    return broken == 0 ? 0 : 1;
  }
}

package dev.fence4j.examples.runner;

import dev.fence4j.Check;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Sandbox;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fence check}. */
@Command(name = "check", description = "Try every backend: evidence, or cause and remedy.")
final class CheckCommand implements Callable<Integer> {
  private static final List<Map.Entry<Guarantee, String>> LIMIT_OPTIONS =
      List.of(
          Map.entry(Guarantee.MEMORY_LIMIT, "--memory"),
          Map.entry(Guarantee.PROCESS_LIMIT, "--processes"),
          Map.entry(Guarantee.CPU_LIMIT, "--cpus"),
          Map.entry(Guarantee.CPU_TIME_LIMIT, "--cpu-time"));

  @Mixin BackendOption backend = new BackendOption();

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (Sandbox sandbox = backend.sandbox().build()) {
      List<Check> checks = sandbox.check();
      if (json) {
        Json.print(checks);
      } else {
        checks.forEach(CheckCommand::print);
        boolean changed = false;
        for (Check check : checks) {
          changed |= offerInstall(check);
        }
        if (changed) {
          checks = sandbox.check();
          checks.forEach(CheckCommand::print);
        }
      }
      return checks.stream().anyMatch(Check::usable) ? 0 : Main.REFUSED;
    }
  }

  private static void print(Check check) {
    System.out.println(check.backend() + ": " + (check.usable() ? "usable" : "not usable"));
    String tested = check.versionTested() ? " (tested)" : " (not tested)";
    check.version().ifPresent(version -> row("version", version + tested));
    check.admitted().forEach(path -> row("admitted", path.toString()));
    check.trial().forEach(line -> row("trial", line));
    if (check.failure().isPresent()) {
      FenceException failure = check.failure().get();
      row("cause", failure.problem());
      row("remedy", failure.remedy());
    } else {
      row("keeps", names(check, true));
      row("lacks", names(check, false));
      row("limits", limits(check));
    }
  }

  private static String limits(Check check) {
    String kept =
        LIMIT_OPTIONS.stream()
            .filter(option -> check.guarantees().contains(option.getKey()))
            .map(Map.Entry::getValue)
            .collect(Collectors.joining(" "));
    return kept.isEmpty()
        ? "none"
        : kept + check.limitMechanism().map(by -> ", with " + by).orElse("");
  }

  private static String names(Check check, boolean kept) {
    return Guarantee.known().stream()
        .filter(guarantee -> check.guarantees().contains(guarantee) == kept)
        .map(Guarantee::name)
        .collect(Collectors.joining(" "));
  }

  private static void row(String label, String text) {
    System.out.printf(
        "  %-9s %s%n", label, Messages.printableLines(text).replace("\n", "\n" + " ".repeat(12)));
  }

  /** Runs the install commands, if the user types yes at a terminal. Returns whether any ran. */
  private static boolean offerInstall(Check check) throws InterruptedException {
    if (check.installCommands().isEmpty() || !Terminal.canAsk()) {
      return false;
    }
    String warning = "They run unfenced, and can do all that you can:";
    System.out.println("\nThese commands install " + check.backend() + ". " + warning);
    for (List<String> argv : check.installCommands()) {
      System.out.println("  " + Text.printable(String.join(" ", argv)));
    }
    if (!Terminal.saysYes("Type yes to run them: ")) {
      System.out.println("Nothing was installed.");
      return false;
    }
    for (List<String> argv : check.installCommands()) {
      if (!run(argv)) {
        break;
      }
    }
    return true;
  }

  private static boolean run(List<String> argv) throws InterruptedException {
    try {
      int status = new ProcessBuilder(argv).inheritIO().start().waitFor();
      if (status != 0) {
        Messages.print(String.join(" ", argv) + " exited with " + status);
      }
      return status == 0;
    } catch (IOException e) {
      Messages.print(String.valueOf(e.getMessage()));
      return false;
    }
  }
}

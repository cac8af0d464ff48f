package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.Ending;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.config.Layers;
import dev.fence4j.config.RunRecord;
import dev.fence4j.internal.util.Text;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One launch under the layers, on the runner's own streams, with its record. */
final class Foreground {
  private Foreground() {}

  static Outcome run(LaunchOptions options, Policy policy)
      throws IOException, InterruptedException {
    Path record = options.record;
    if (record != null) {
      RunRecord.checkWritable(record);
    } else if (options.parts.lane == null && !options.checkpoint.wanted) {
      return launch(options, policy);
    }
    ShutdownWait wait = new ShutdownWait(() -> {});
    try (wait) {
      Outcome outcome = launch(options, policy);
      try {
        if (record != null) {
          RunRecord.of(outcome).write(record);
        }
      } catch (IOException e) {
        Messages.print("the command ran, and its record was not written: " + e.getMessage());
      }
      return outcome;
    }
  }

  /**
   * Whether the command's standard error passes through Fence, which finds there the refusals that
   * the kernel does not report.
   */
  static boolean readsErrors() {
    // A terminal there is left alone, because shells and progress bars ask whether it is one.
    return !Terminal.is(Terminal.STDERR);
  }

  static boolean isUnfenced(Plan plan) {
    return plan.backend().equals("unfenced");
  }

  static int status(Outcome outcome) {
    return outcome.timedOut() ? Main.TIMED_OUT : outcome.exitCode();
  }

  private static Outcome launch(LaunchOptions options, Policy asked)
      throws IOException, InterruptedException {
    Policy policy = options.forLayers(asked);
    Command command = withPrintableName(options.command()).inheritIO();
    try (Layers layers = options.backend.layers().build()) {
      options.checkpoint.begin(layers, policy, command, options.parts.lane);
      if (Terminal.isPresent()) {
        // The user did not ask for a terminal, so a backend that cannot give one is still used.
        Plan plan = layers.plan(policy, command).plan();
        if (isUnfenced(plan) || plan.check().guarantees().contains(Guarantee.TERMINAL)) {
          command = command.withTerminal();
        }
        Terminal.leaveCtrlCToTheChild();
      }
      if (readsErrors()) {
        command = withErrorsThroughFence(command);
      }
      Outcome outcome =
          layers.launch(policy, command, options.checkpoint.around(options.parts::run));
      RefusalReport.printAdvice(outcome);
      options.parts.printMovedRefs();
      outcome.failures().forEach(e -> Messages.print("failed: " + e));
      options.policyFile.warnIfChanged();
      printEnding(outcome);
      options.checkpoint.end();
      return outcome;
    }
  }

  private static Command withErrorsThroughFence(Command command) {
    Output stderr = Output.to(new FileOutputStream(FileDescriptor.err));
    // Under 2>&1 both go through one pipe, or their lines would change order.
    return Terminal.outputsAreOneFile()
        ? command.withStdout(stderr).withStderr(Output.STDOUT)
        : command.withStderr(stderr);
  }

  private static void printEnding(Outcome outcome) {
    if (outcome.timedOut()) {
      Messages.print("timed out");
    } else if (outcome.ending().equals(Ending.MEMORY_LIMIT)) {
      Messages.print(
          outcome.plan().policy().limits().memory().isPresent()
              ? "memory-limit: killed for passing its limit on memory (--memory)"
              : "memory-limit: killed for keeping an eighth of the machine's memory in files; use"
                  + " $TMPDIR, or give --memory");
    } else if (outcome.ending().equals(Ending.CPU_TIME_LIMIT)) {
      Messages.print("cpu-time-limit: killed for using up its processor time (--cpu-time)");
    }
  }

  /**
   * A launcher or a shell prints the name of a program that it cannot find, and that name could
   * drive the terminal. So a name that will not be found is escaped first.
   */
  private static Command withPrintableName(Command command) {
    List<String> argv = new ArrayList<>(command.argv());
    String name = argv.get(0);
    argv.set(0, Text.printable(name));
    return argv.get(0).equals(name) || isProgram(name) ? command : command.withArgv(argv);
  }

  private static boolean isProgram(String name) {
    String folders = name.contains("/") ? "." : System.getenv().getOrDefault("PATH", "");
    return Stream.of(folders.split(":"))
        .map(folder -> name.startsWith("/") ? new File(name) : new File(folder, name))
        .anyMatch(file -> file.isFile() && file.canExecute());
  }
}

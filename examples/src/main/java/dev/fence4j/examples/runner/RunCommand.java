package dev.fence4j.examples.runner;

import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Watching;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code fence run}. */
@Command(name = "run", description = "Run a command inside the fence.", sortOptions = false)
final class RunCommand implements Callable<Integer> {
  @Mixin LaunchOptions options = new LaunchOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Outcome outcome = Foreground.run(options, options.policy());
    // With the fence off, the log has said so and there is nothing to explain.
    if (!outcome.timedOut() && !Foreground.isUnfenced(outcome.plan())) {
      explain(outcome);
    }
    outcome.notices().forEach(notice -> Messages.print(notice.toString()));
    return Foreground.status(outcome);
  }

  private static void explain(Outcome outcome) {
    if (outcome.exitCode() != 0) {
      RefusalReport.printWarnings(outcome);
    }
    if (outcome.plan().policy().mode() == Mode.MONITOR) {
      MonitorReport.print(outcome);
    }
    if (outcome.watching().status() == Watching.Status.PARTIAL) {
      Messages.print("watching was " + outcome.watching());
    } else if (!Foreground.readsErrors()
        && outcome.exitCode() != 0
        && outcome.watching().status() != Watching.Status.ON) {
      Messages.print("to list refused files too, run it again with 2>&1 | cat");
    }
  }
}

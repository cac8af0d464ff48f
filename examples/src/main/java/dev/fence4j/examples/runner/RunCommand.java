package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** {@code fence run}. */
@CommandLine.Command(
    name = "run",
    description = "Run a command inside the fence.",
    sortOptions = false)
final class RunCommand implements Callable<Integer> {
  @Mixin LaunchOptions options = new LaunchOptions();

  @Override
  public Integer call() throws FenceException, InterruptedException {
    Policy policy = options.policy();
    Command command = options.command().inheritIO();
    // Where the kernel reports no refusals, they are read from standard error on its way through.
    // A terminal there is left alone, because shells and progress bars ask whether it is one.
    boolean watched = !Terminal.is(Terminal.STDERR);
    if (watched) {
      Output stderr = Output.to(new FileOutputStream(FileDescriptor.err));
      // Under 2>&1 both go through one pipe, or their lines would change order.
      command =
          Terminal.outputsAreOneFile()
              ? command.withStdout(stderr).withStderr(Output.STDOUT)
              : command.withStderr(stderr);
    }
    try (Sandbox sandbox = options.backend.sandbox().build()) {
      if (Terminal.isPresent()) {
        // Nobody asked for a controlling terminal, so a backend that has none is not refused.
        if (sandbox.plan(policy, command).check().guarantees().contains(Guarantee.TERMINAL)) {
          command = command.withTerminal();
        }
        Terminal.leaveCtrlCToTheChild();
      }
      Outcome outcome = sandbox.run(policy, command);
      RefusalReport.lines(outcome).forEach(System.err::println);
      outcome.cleanupFailures().forEach(e -> System.err.println("fence: clean-up failed: " + e));
      if (outcome.timedOut()) {
        System.err.println("fence: timed out");
        return Main.TIMED_OUT;
      }
      if (outcome.exitCode() != 0) {
        RefusalReport.warnings(outcome).forEach(System.err::println);
      }
      if (policy.mode() == Mode.MONITOR) {
        RefusalReport.monitored(outcome).forEach(System.err::println);
      }
      if (outcome.watching().status() == Watching.Status.PARTIAL) {
        System.err.println("fence: watching was " + outcome.watching());
      } else if (!watched
          && outcome.exitCode() != 0
          && outcome.watching().status() != Watching.Status.ON) {
        System.err.println("fence: to list refused files too, run it again with 2>&1 | cat");
      }
      return outcome.exitCode();
    }
  }
}

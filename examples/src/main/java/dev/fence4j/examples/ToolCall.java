package dev.fence4j.examples;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.time.Duration;

/** An agent's shell tool: runs a script in a project, and words the result for the model. */
public final class ToolCall {
  private ToolCall() {}

  public static void main(String[] args) throws FenceException, InterruptedException {
    if (args.length != 1) {
      System.err.println("Usage: ToolCall SCRIPT");
      System.exit(2);
    }
    try (Sandbox sandbox = Sandbox.open()) {
      System.out.print(call(sandbox, Path.of("."), args[0], Duration.ofMinutes(2)));
    }
  }

  static String call(Sandbox sandbox, Path project, String script, Duration timeout)
      throws FenceException, InterruptedException {
    Policy policy = Policy.builder().workspace(project).build();
    Command command =
        Command.of("/bin/sh", "-c", script)
            .withDirectory(project)
            .withTimeout(timeout)
            .withCaptureLimit(8_000);

    Outcome outcome = sandbox.run(policy, command);

    StringBuilder result = new StringBuilder();
    result.append(outcome.timedOut() ? "timed out" : "exit " + outcome.exitCode()).append('\n');
    result.append(section("stdout", outcome.stdout(), outcome.stdoutTruncated()));
    result.append(section("stderr", outcome.stderr(), outcome.stderrTruncated()));
    // A model that is told what was refused need not guess why its command failed.
    outcome.advice().forEach(advice -> result.append(advice).append('\n'));
    return result.toString();
  }

  private static String section(String name, String text, boolean cut) {
    return text.isEmpty() ? "" : name + (cut ? " (cut short):\n" : ":\n") + text.strip() + "\n";
  }
}

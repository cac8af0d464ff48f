package dev.fence4j.examples;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import java.nio.file.Path;
import java.util.List;

/** Shows the container that a command would get in the current folder, and then runs it. */
public final class PreviewThenRun {
  private PreviewThenRun() {}

  public static void main(String[] args) throws InterruptedException {
    if (args.length < 2) {
      System.err.println("Usage: PreviewThenRun IMAGE COMMAND...");
      System.exit(2);
    }
    Docker docker = Docker.builder().image(args[0]).memory(2L << 30).cpus(1).build();
    Policy policy = Policy.builder().workspace(Path.of(".")).allowHost("example.org").build();
    Command command = Command.of(List.of(args).subList(1, args.length)).inheritIO();

    int status;
    try (Sandbox sandbox = Sandbox.builder().backend(docker).build()) {
      // This works before the image exists, and even with no engine.
      Plan plan = sandbox.plan(policy, command);
      System.out.println("Mounts:");
      plan.backendRules().forEach(mount -> System.out.println("  " + mount));
      plan.warnings().forEach(warning -> System.out.println("Warning: " + warning));

      System.out.println("Running:");
      status = sandbox.run(policy, command).exitCode();
    } catch (FenceException refusal) {
      System.err.println(refusal.getMessage());
      status = 125;
    }
    System.exit(status);
  }
}

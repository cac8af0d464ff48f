package dev.fence4j.examples;

import dev.fence4j.Command;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.Lane;
import dev.fence4j.agent.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs a command in a git lane, and signs what it committed with a key that it never saw. */
public final class SignedLane {
  private SignedLane() {}

  public static void main(String[] args) throws InterruptedException {
    if (args.length < 3) {
      System.err.println("Usage: SignedLane WORKTREE BASE COMMAND...");
      System.exit(2);
    }
    try {
      System.exit(work(Path.of(args[0]), args[1], List.of(args).subList(2, args.length)));
    } catch (IOException refusal) {
      System.err.println(refusal.getMessage());
      System.exit(125);
    }
  }

  private static int work(Path worktree, String base, List<String> agent)
      throws IOException, InterruptedException {
    try (Sandbox sandbox = Sandbox.open();
        Run run = Run.open(sandbox)) {
      // A new lane belongs to the repository in the current folder.
      Lane lane =
          Files.exists(worktree)
              ? Lane.open(run, worktree)
              : Lane.create(run, Path.of(""), worktree, "lanes/" + worktree.getFileName(), base);
      Command command = Command.of(agent).withDirectory(lane.worktree()).inheritIO();
      Outcome outcome = run.run(Policy.builder().build(), command, lane);
      outcome.refusals().forEach(System.out::println);
      if (outcome.exitCode() != 0) {
        return outcome.exitCode();
      }

      // A real host runs its tests and its review on this commit.
      String judged = lane.head();

      String signed = lane.handIn(base, judged);
      System.out.println(signed.equals(judged) ? "No commits to sign" : "Signed: " + signed);
      return 0;
    }
  }
}

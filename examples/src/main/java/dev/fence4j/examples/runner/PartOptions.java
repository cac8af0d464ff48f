package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.PathRule;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.Lane;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that derive part of a launch, through a {@link Run}. */
final class PartOptions {
  @Option(
      names = "--lane",
      paramLabel = "WORKTREE",
      description = "Edit and commit in this linked git worktree.")
  @Nullable Path lane;

  private @Nullable Lane opened;

  private boolean isEmpty() {
    return lane == null;
  }

  private Part[] parts(Run run) throws FenceException {
    List<Part> parts = new ArrayList<>();
    if (lane != null) {
      opened = Lane.open(run, lane);
      parts.add(opened);
    }
    return parts.toArray(Part[]::new);
  }

  /** The layers look for project files in a policy's workspaces, and protect them there. */
  Policy shownToLayers(Policy policy) {
    return lane == null ? policy : policy.toBuilder().workspace(lane).build();
  }

  Plan plan(Sandbox sandbox, Policy policy, Command command) throws IOException {
    if (isEmpty()) {
      return sandbox.plan(policy, command);
    }
    try (Run run = Run.open(sandbox)) {
      return run.plan(policy, command, parts(run));
    }
  }

  Outcome run(Sandbox sandbox, Policy policy, Command command)
      throws FenceException, InterruptedException {
    if (isEmpty()) {
      return sandbox.run(policy, command);
    }
    Run run = Run.open(sandbox);
    try {
      return run.run(policy, command, parts(run));
    } finally {
      try {
        run.close();
      } catch (IOException e) {
        System.err.println("fence: " + e.getMessage());
      }
    }
  }

  /** What the comparison of refs found. */
  List<String> report() {
    List<String> lines = new ArrayList<>();
    if (opened != null) {
      opened.movedRefs().forEach(ref -> lines.add("fence: moved outside the lane: " + ref));
    }
    if (!lines.isEmpty()) {
      lines.add("fence: the lane's hand-in is blocked");
    }
    return lines;
  }

  /** No option opens more of a lane's repository, so none is suggested. */
  Optional<String> adviceFor(Path refused, Plan plan) {
    return plan.rules().stream()
        .filter(rule -> lane != null && rule.reason().equals("the lane's repository"))
        .map(PathRule::path)
        .filter(refused::startsWith)
        .findFirst()
        .map(
            repository ->
                refused.equals(repository.resolve("packed-refs.lock"))
                    ? "harmless: git tries this and carries on"
                    : "a lane may not change that part of its repository");
  }
}

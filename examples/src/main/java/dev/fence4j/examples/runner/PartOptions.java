package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.agent.Lane;
import dev.fence4j.agent.Part;
import dev.fence4j.agent.Presets;
import dev.fence4j.agent.Run;
import dev.fence4j.agent.Toolchain;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that add parts to a launch, through a {@link Run}. */
final class PartOptions {
  @Option(
      names = "--lane",
      paramLabel = "WORKTREE",
      description = "Edit and commit in this linked git worktree.")
  @Nullable Path lane;

  @Option(
      names = "--agent",
      paramLabel = "NAME",
      description = "Give this agent its hosts, keys and fresh state.")
  @Nullable String agent;

  @Option(
      names = "--toolchain",
      paramLabel = "NAME",
      description = "Private caches and registries: go, maven, gradle, npm, pip, cargo or auto.")
  List<String> toolchains = new ArrayList<>();

  @Option(
      names = "--host-group",
      paramLabel = "NAME",
      description = "Allow the hosts of forge, registry or certificates.")
  List<String> hostGroups = new ArrayList<>();

  @Option(names = "--presets", paramLabel = "FILE", description = "More agents and host groups.")
  @Nullable Path presetFile;

  @Mixin PublishOption publish = new PublishOption();

  private @Nullable Lane opened;

  private boolean isEmpty() {
    return lane == null
        && agent == null
        && toolchains.isEmpty()
        && hostGroups.isEmpty()
        && presetFile == null;
  }

  Part[] parts(Run run) throws FenceException {
    List<Part> parts = new ArrayList<>();
    Presets presets = presets();
    if (agent != null) {
      parts.add(presets.agent(agent));
    }
    hostGroups.forEach(name -> parts.add(presets.hostGroup(name)));
    // A named toolchain can ask for more than a detected one, so it comes first.
    toolchains.stream()
        .sorted(Comparator.comparing("auto"::equalsIgnoreCase))
        .flatMap(this::toolchains)
        .distinct()
        .forEach(parts::add);
    if (lane != null) {
      opened = Lane.open(run, lane);
      parts.add(opened);
    }
    return parts.toArray(Part[]::new);
  }

  private Presets presets() {
    try {
      return presetFile == null ? Presets.standard() : Presets.standard().with(presetFile);
    } catch (IOException e) {
      String problem = "Cannot read --presets " + Messages.shellWord(String.valueOf(presetFile));
      throw new IllegalArgumentException(problem + ": name a file that you can read", e);
    }
  }

  private Stream<Toolchain> toolchains(String name) {
    return name.equalsIgnoreCase("auto")
        ? Toolchain.detect(lane == null ? Path.of("") : lane).stream()
        : Stream.of(Toolchain.named(name));
  }

  /** The layers look for project files in a policy's workspaces, and protect them there. */
  Policy withLaneAsWorkspace(Policy policy) {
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
      return publish.isEmpty()
          ? sandbox.run(policy, command)
          : publish.run(sandbox.openSession(policy, command), command);
    }
    Run run = Run.open(sandbox);
    try {
      Outcome outcome =
          publish.isEmpty()
              ? run.run(policy, command, parts(run))
              : publish.run(run.openSession(policy, command, parts(run)), command);
      if (outcome.exitCode() != 0) {
        RefusalReport.printMissingLogins(run.warnings(), command);
      }
      return outcome;
    } finally {
      try {
        run.close();
      } catch (IOException e) {
        Messages.print(String.valueOf(e.getMessage()));
      }
    }
  }

  void printMovedRefs() {
    if (opened == null || opened.movedRefs().isEmpty()) {
      return;
    }
    opened.movedRefs().forEach(ref -> Messages.print("moved outside the lane: " + ref));
    Messages.print("the lane's hand-in is blocked");
  }
}

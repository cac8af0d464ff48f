package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.PathRule;
import dev.fence4j.Policy;
import dev.fence4j.config.Layers;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.undo.Changes;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --checkpoint}: a checkpoint of each write grant before the launch, and one after it. */
final class CheckpointOption {
  /**
   * The start of each checkpoint's label. An id follows, which all the checkpoints of one launch
   * share.
   */
  static final String LABEL = "fence run ";

  @Option(
      names = "--checkpoint",
      description = "Save the write grants first, for fence diff and fence undo.")
  boolean wanted;

  @Option(
      names = "--checkpoint-exclude",
      paramLabel = "NAME",
      description = "Leave this name, or this path in a grant, out of the checkpoint.")
  List<String> excluded = new ArrayList<>();

  private final List<Checkpoint> taken = new ArrayList<>();
  private final ProgressLine progress = new ProgressLine();

  void begin(Layers layers, Policy policy, Command command, @Nullable Path lane)
      throws IOException {
    if (!wanted) {
      if (!excluded.isEmpty()) {
        throw new IllegalArgumentException("--checkpoint-exclude needs --checkpoint: add it");
      }
      return;
    }
    Checkpoints.Builder settings =
        Checkpoints.builder().label(LABEL + UUID.randomUUID()).progress(progress);
    excluded.forEach(settings::exclude);
    Checkpoints checkpoints = settings.build();
    List<PathRule> rules = layers.plan(policy, command).plan().rules();
    try (progress) {
      for (Path grant : grants(rules, lane != null)) {
        taken.add(checkpoints.take(grant));
      }
    } catch (IOException e) {
      discard();
      throw e;
    }
    if (taken.isEmpty()) {
      Messages.print("no folder or file is granted for writing, so there is no checkpoint");
    }
    for (Checkpoint checkpoint : taken) {
      Summary.printSkipped(checkpoint);
    }
  }

  /** The write grants that lie in no other. */
  private static List<Path> grants(List<PathRule> rules, boolean isLane) {
    TreeSet<Path> all = new TreeSet<>();
    for (PathRule rule : rules) {
      // The launch's temporary folder does not exist yet, and goes when the launch ends.
      if (rule.kind() != PathRule.Kind.ALLOW_WRITE || Files.notExists(rule.path())) {
        continue;
      }
      // Other lanes commit in the repository meanwhile, and an undo would take their work back.
      boolean isShared = isLane && rule.origin() == PathRule.Origin.BUILT_IN;
      if (isShared || !(Files.isDirectory(rule.path()) || Files.isRegularFile(rule.path()))) {
        Messages.print(
            "not in the checkpoint: "
                + rule.path()
                + (isShared ? " (the lane's repository)" : " (not a file or folder)"));
      } else {
        all.add(rule.path());
      }
    }
    return RealPaths.outermost(all);
  }

  /** A refused launch leaves no checkpoint, which would hide the launch before it from an undo. */
  <T> Layers.Way<T, InterruptedException> around(Layers.Way<T, InterruptedException> way) {
    return (sandbox, policy, command) -> {
      try {
        return way.launch(sandbox, policy, command);
      } catch (FenceException | IllegalArgumentException refused) {
        discard();
        throw refused;
      }
    };
  }

  private void discard() {
    for (Checkpoint checkpoint : taken) {
      try {
        checkpoint.delete();
      } catch (IOException e) {
        Messages.print("could not remove the " + checkpoint + ": " + e);
      }
    }
  }

  /** The command has run, so a failure here is printed and leaves its exit status alone. */
  void end() {
    for (Checkpoint before : taken) {
      try {
        Changes changes;
        try (progress) {
          changes = before.changes();
        }
        Summary.printChanges(changes);
      } catch (IOException e) {
        Messages.printLines(
            "the command ran, and its changes were not recorded. " + e.getMessage());
        Messages.print("to go back to before it: " + UndoCommand.toGoBackTo(before));
      }
    }
  }
}

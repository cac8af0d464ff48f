package dev.fence4j.examples.runner;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.config.Layers;
import dev.fence4j.undo.Changes;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import dev.fence4j.undo.internal.grants.CheckpointGrants;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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
    Plan plan = layers.plan(policy, command).plan();
    CheckpointGrants grants = CheckpointGrants.of(plan.policy(), plan, lane != null);
    grants
        .leftOut()
        .forEach(
            (path, why) -> Messages.print("not in the checkpoint: " + path + " (" + why + ")"));
    try (progress) {
      for (Path grant : grants.saved()) {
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

package dev.fence4j.undo;

import java.util.List;
import java.util.Optional;

/** What a restore did. Immutable. */
public final class Restoration {
  private final Checkpoint checkpoint;
  private final Optional<Checkpoint> unfinished;
  private final long restored;
  private final List<Skipped> conflicts;

  Restoration(
      Checkpoint checkpoint,
      Optional<Checkpoint> unfinished,
      long restored,
      List<Skipped> conflicts) {
    this.checkpoint = checkpoint;
    this.unfinished = unfinished;
    this.restored = restored;
    this.conflicts = List.copyOf(conflicts);
  }

  /** The folder as it was just before. Restoring this takes the restore back. */
  public Checkpoint checkpoint() {
    return checkpoint;
  }

  /** If an earlier restore of the folder was cut short, the checkpoint that it took first. */
  public Optional<Checkpoint> unfinished() {
    return unfinished;
  }

  /** The number of files, links and folders that were put back or removed. */
  public long restored() {
    return restored;
  }

  /** The paths that were not put back, and why. It is empty if the restore is complete. */
  public List<Skipped> conflicts() {
    return conflicts;
  }

  @Override
  public String toString() {
    return "restored " + restored + ", conflicts " + conflicts;
  }
}

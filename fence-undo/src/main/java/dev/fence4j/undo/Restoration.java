package dev.fence4j.undo;

import java.util.List;

/** What a restore did. Immutable. */
public final class Restoration {
  private final Checkpoint checkpoint;
  private final long restored;
  private final List<Skipped> conflicts;

  Restoration(Checkpoint checkpoint, long restored, List<Skipped> conflicts) {
    this.checkpoint = checkpoint;
    this.restored = restored;
    this.conflicts = List.copyOf(conflicts);
  }

  /** The folder as it was just before. Restoring this takes the restore back. */
  public Checkpoint checkpoint() {
    return checkpoint;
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

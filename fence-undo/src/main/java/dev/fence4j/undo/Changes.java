package dev.fence4j.undo;

import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.diff.Comparison;
import dev.fence4j.undo.internal.diff.PatchWriter;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Selection;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What changed between two checkpoints of a folder, such as those around a launch. Immutable and
 * thread-safe.
 *
 * <p>Where a method takes {@code paths}, each is absolute or relative to {@link Checkpoint#folder},
 * and stands for all beneath it. With none, it is the whole folder. One that is outside the folder,
 * or that neither the folder nor a checkpoint has, is an {@link IllegalArgumentException}.
 */
public final class Changes {
  private final Checkpoint before;
  private final Checkpoint after;

  Changes(Checkpoint before, Checkpoint after) {
    this.before = before;
    this.after = after;
  }

  /** The checkpoint at the start. */
  public Checkpoint before() {
    return before;
  }

  /** The checkpoint at the end. */
  public Checkpoint after() {
    return after;
  }

  /** Each change, in the order of the paths, with those in {@code .git}. */
  public List<Change> list(Path... paths) throws IOException {
    List<Change> changes = new ArrayList<>();
    try (Closeable use = before.keeper.store.use(before.saved, after.saved)) {
      comparison(paths).visit(difference -> changes.add(new Change(difference)));
    }
    return Collections.unmodifiableList(changes);
  }

  /**
   * Writes a unified diff that {@code git apply} accepts. It leaves out {@code .git}, and gives a
   * binary file's name and size. The bytes are the files' own, so escape them for a terminal.
   */
  public void writeDiff(OutputStream out, Path... paths) throws IOException {
    writeDiffFrom(before.folder(), out, paths);
  }

  /** As {@link #writeDiff}, for applying in {@code base}: the folder, or a real path above it. */
  public void writeDiffFrom(Path base, OutputStream out, Path... paths) throws IOException {
    if (!before.folder().startsWith(base)) {
      throw new IllegalArgumentException(
          "Invalid base "
              + Text.quoted(base)
              + ": give "
              + Text.quoted(before.folder())
              + " or a folder above it");
    }
    try (Closeable use = before.keeper.store.use(before.saved, after.saved)) {
      PatchWriter.write(comparison(paths), Names.of(base.relativize(before.folder())), out);
    }
  }

  /**
   * Takes these changes back, and no others. A path that has been changed again since stays as it
   * is, and is a {@link Restoration#conflicts conflict}. If it is cut short, call it again.
   */
  public Restoration undo(Path... paths) throws IOException {
    return before.keeper.restore(before.saved, after.saved, ChosenPaths.of(paths, before, after));
  }

  private Comparison comparison(Path[] paths) throws IOException {
    Selection selection = ChosenPaths.of(paths, before, after);
    return new Comparison(
        before.keeper.store.contents, before.saved.root(), after.saved.root(), selection);
  }

  @Override
  public String toString() {
    return "changes from " + before + " to " + after.id();
  }
}

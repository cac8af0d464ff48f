package dev.fence4j.undo.internal.diff;

import dev.fence4j.undo.internal.tree.Entry;
import org.jspecify.annotations.Nullable;

/**
 * One path that differs between two checkpoints. Null means that nothing is there.
 *
 * @param oldPath the path of {@code before}, which is another only for a rename
 */
public record Difference(
    String oldPath, String path, @Nullable Entry before, @Nullable Entry after) {
  public boolean isRename() {
    return !oldPath.equals(path);
  }
}

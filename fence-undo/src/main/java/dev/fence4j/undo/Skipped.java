package dev.fence4j.undo;

import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.tree.Names;
import java.nio.file.Path;

/** A path that a checkpoint did not keep, or that a restore left as it is. Immutable. */
public final class Skipped {
  private final String path;
  private final String reason;

  Skipped(String path, String reason) {
    this.path = path;
    this.reason = reason;
  }

  /** Relative to {@link Checkpoint#folder}, and empty for that folder itself. */
  public Path path() {
    return Names.toPath(path);
  }

  /** Why, for a person. The wording may change. */
  public String reason() {
    return Text.printable(reason);
  }

  /** One printable line: the path, and the reason in brackets. */
  @Override
  public String toString() {
    return Text.printable((path.isEmpty() ? "." : path()) + " (" + reason + ")");
  }
}

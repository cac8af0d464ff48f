package dev.fence4j.undo;

import dev.fence4j.internal.util.Text;
import dev.fence4j.undo.internal.diff.Difference;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Names;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/** One path that was added, changed, removed or renamed. Immutable. */
public final class Change {
  /** What happened to the path. */
  public enum Kind {
    /** Nothing was there before. */
    ADDED,
    /** It has another content, type, mode or owner, or is a file or link with another time. */
    CHANGED,
    /** Nothing is there afterwards. */
    REMOVED,
    /** It is a new file with exactly the content of one that was removed. */
    RENAMED
  }

  private final Kind kind;
  private final String oldPath;
  private final String path;
  private final boolean isFolder;

  Change(Difference difference) {
    oldPath = difference.oldPath();
    path = difference.path();
    isFolder =
        Entry.isFolder(difference.after() == null ? difference.before() : difference.after());
    if (difference.before() == null) {
      kind = Kind.ADDED;
    } else if (difference.after() == null) {
      kind = Kind.REMOVED;
    } else {
      kind = difference.isRename() ? Kind.RENAMED : Kind.CHANGED;
    }
  }

  /** What happened. */
  public Kind kind() {
    return kind;
  }

  /** Relative to {@link Checkpoint#folder}, and empty for that folder itself. */
  public Path path() {
    return Names.toPath(path);
  }

  /** The path that a renamed file had. */
  public Optional<Path> renamedFrom() {
    return kind == Kind.RENAMED ? Optional.of(Names.toPath(oldPath)) : Optional.empty();
  }

  /**
   * Whether it is a folder, or was one when it was removed. Its entries have changes of their own.
   */
  public boolean isFolder() {
    return isFolder;
  }

  /** One printable line, such as {@code renamed a.txt -> b.txt}. */
  @Override
  public String toString() {
    String from = renamedFrom().map(old -> old + " -> ").orElse("");
    String name = (path.isEmpty() ? "." : path()) + (isFolder ? "/" : "");
    return Text.printable(kind.name().toLowerCase(Locale.ROOT) + " " + from + name);
  }
}

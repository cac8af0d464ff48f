package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.Text;
import java.nio.file.Path;

/**
 * Something that Fence did or found in a launch's files, which the user should be told. Immutable.
 */
public final class Notice {
  /** The kind for a protected file that a checkout left as it was. */
  public static final String LEFT_OUT = "left-out";

  /** The kind for a file that the user's git would have run or obeyed, and that was moved aside. */
  public static final String DISARMED = "disarmed";

  /** The kind for a commit that changes a protected file, though the launch could not edit it. */
  public static final String COMMITTED = "committed";

  /** The kind for commits that the user's settings would have signed. */
  public static final String UNSIGNED = "unsigned";

  /** The kind for work of git's that this backend cannot allow. */
  public static final String UNSUPPORTED = "unsupported";

  /** The kind for a file that both the host and a command on another machine have changed. */
  public static final String CONFLICT = "conflict";

  private final String kind;
  private final Path path;
  private final String text;

  private Notice(String kind, Path path, String text) {
    this.kind = requireNonNull(kind);
    this.path = requireNonNull(path);
    this.text = Text.printable(text);
  }

  /** For Fence itself, and for a host's tests. */
  public static Notice of(String kind, Path path, String text) {
    return new Notice(kind, path, text);
  }

  /** One of this class's constants. A later release may add others. */
  public String kind() {
    return kind;
  }

  /** The file or repository that it is about. The child may have chosen its name. */
  public Path path() {
    return path;
  }

  /** What happened and what to do, with control characters escaped. */
  @Override
  public String toString() {
    return text;
  }
}

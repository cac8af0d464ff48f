package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.util.Text;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A grant or a deny on a path and all beneath it, with its reason. Immutable. */
public final class PathRule {
  /** What the rule does. */
  public enum Kind {
    /** As {@link Policy.Builder#allowWrite(Path)}. */
    ALLOW_WRITE,
    /** As {@link Policy.Builder#denyWrite(Path)}. */
    DENY_WRITE,
    /** As {@link Policy.Builder#allowRead(Path)}. */
    ALLOW_READ,
    /** As {@link Policy.Builder#denyRead(Path)}. */
    DENY_READ;

    /** Whether this kind opens a path, as against closing it. */
    public boolean isGrant() {
      return this == ALLOW_WRITE || this == ALLOW_READ;
    }
  }

  /** Who made the rule. It does not count for equality. */
  public enum Origin {
    /** A policy, a backend or a stored record: whatever called {@link PathRule#of}. */
    GIVEN,
    /** A system folder, which stays readable when reads are confined. */
    SYSTEM,
    /** Fence itself, as for a credential store, git's hooks or the temporary folder. */
    BUILT_IN
  }

  private final Origin origin;
  private final Kind kind;
  private final Path path;
  private final String reason;

  private PathRule(Kind kind, Path path, String reason, Origin origin) {
    this.origin = requireNonNull(origin);
    this.kind = requireNonNull(kind);
    this.path = path;
    this.reason = requireNonNull(reason);
  }

  /** A relative path starts at the JVM's working directory. */
  public static PathRule of(Kind kind, Path path, String reason) {
    return new PathRule(kind, absolute(path), reason, Origin.GIVEN);
  }

  /** The same rule, from another origin. */
  public PathRule from(Origin other) {
    return new PathRule(kind, path, reason, other);
  }

  /** Not normalised: dropping {@code link/..} as text would change which file is meant. */
  static Path absolute(Path path) {
    if (!path.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IllegalArgumentException(
          "Invalid path " + Text.quoted(path) + ": give a path of the default file system");
    }
    if (path.toString().isEmpty()) {
      throw new IllegalArgumentException(
          "Invalid path \"\": name a file or folder; the current one is \".\"");
    }
    // A deny on a folder that is literally named "~" would deny nothing, and nobody would notice.
    if (!path.isAbsolute() && path.getName(0).toString().matches("~[\\w.-]*|\\$\\w+|\\$\\{\\w+}")) {
      throw new IllegalArgumentException(
          "Invalid path "
              + Text.quoted(path)
              + ": no shell has expanded it; give the full path, or start with \"./\" for a file of"
              + " that name");
    }
    return path.toAbsolutePath();
  }

  /** What the rule does. */
  public Kind kind() {
    return kind;
  }

  /** Absolute. In a policy it is as it was given; in a plan, real. */
  public Path path() {
    return path;
  }

  /** Who made the rule. */
  public Origin origin() {
    return origin;
  }

  /** Why the rule is there; may be empty. */
  public String reason() {
    return reason;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PathRule that
        && kind == that.kind
        && path.equals(that.path)
        && reason.equals(that.reason);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, path, reason);
  }

  @Override
  public String toString() {
    String verb = kind.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return Text.printable(verb + " " + path + (reason.isEmpty() ? "" : " (" + reason + ")"));
  }
}

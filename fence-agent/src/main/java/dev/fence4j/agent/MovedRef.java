package dev.fence4j.agent;

import dev.fence4j.internal.util.Text;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A ref that changed during a {@link Lane}'s launch, or a link or special file that appeared where
 * git keeps refs, reflogs or objects. Who changed it is not known. The text may be the child's.
 */
public final class MovedRef {
  private final String name;
  private final @Nullable String before;
  private final @Nullable String after;

  MovedRef(String name, @Nullable String before, @Nullable String after) {
    this.name = name;
    this.before = before;
    this.after = after;
  }

  /** Its path in the git folder, such as {@code refs/heads/lanes/two}. */
  public String name() {
    return name;
  }

  /** An object id, or what stood in its place; empty if the ref did not exist. */
  public Optional<String> before() {
    return Optional.ofNullable(before);
  }

  /** As {@link #before}; empty if the ref was removed. */
  public Optional<String> after() {
    return Optional.ofNullable(after);
  }

  /** One line that is safe to print. */
  @Override
  public String toString() {
    return Text.printable(
        name + ": " + before().orElse("(absent)") + " -> " + after().orElse("(absent)"));
  }
}

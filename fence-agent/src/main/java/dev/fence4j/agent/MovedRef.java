package dev.fence4j.agent;

import dev.fence4j.agent.internal.git.RefComparison;
import dev.fence4j.internal.util.Text;
import java.util.Optional;

/**
 * A ref that changed during a {@link Lane}'s launch, or a link or special file that appeared where
 * git keeps refs, reflogs or objects. Fence cannot tell who changed it. The child may have chosen
 * the text.
 */
public final class MovedRef {
  private final RefComparison.Change change;

  MovedRef(RefComparison.Change change) {
    this.change = change;
  }

  /** Its path in the git folder, such as {@code refs/heads/lanes/two}. */
  public String name() {
    return change.name();
  }

  /** An object id, or a description of what was there instead. Empty if the ref did not exist. */
  public Optional<String> before() {
    return Optional.ofNullable(change.before());
  }

  /** As {@link #before}; empty if the ref was removed. */
  public Optional<String> after() {
    return Optional.ofNullable(change.after());
  }

  /** One line that is safe to print. */
  @Override
  public String toString() {
    return Text.printable(
        name() + ": " + before().orElse("(absent)") + " -> " + after().orElse("(absent)"));
  }
}

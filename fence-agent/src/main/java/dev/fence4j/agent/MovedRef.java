package dev.fence4j.agent;

import dev.fence4j.agent.internal.git.RefComparison;
import java.util.Optional;

/**
 * A ref that changed during a {@link Lane}'s launch and that the launch could write, or a link or
 * special file that appeared where git keeps refs, reflogs or objects. Fence cannot tell who
 * changed it. The child may have chosen the text.
 */
public final class MovedRef {
  private final RefComparison.Change change;

  MovedRef(RefComparison.Change change) {
    this.change = change;
  }

  /**
   * Its path in the git folder, such as {@code refs/heads/lanes/two}. It is {@code
   * worktrees/NAME/HEAD} if the launch left the worktree on a branch that is not the lane's.
   */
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
    return change.toString();
  }
}

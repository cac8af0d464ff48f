package dev.fence4j.linux.supervisor.enforce;

import org.jspecify.annotations.Nullable;

/**
 * What is to become of a trapped call.
 *
 * @param errno the error to give the child, or 0
 * @param result what the call returns if there is no error
 * @param target what the call was allowed or refused, if that is worth an event
 */
public record Verdict(Action action, int errno, int result, @Nullable String target) {
  /** How to answer the call. */
  public enum Action {
    /** Let the kernel run it. */
    PROCEED,
    /** End it with {@code errno}. */
    FINISH,
    /** Do nothing: it has been given a descriptor, or another thread will answer it. */
    NONE
  }

  public static final Verdict PROCEED = new Verdict(Action.PROCEED, 0, 0, null);
  public static final Verdict SUCCEED = new Verdict(Action.FINISH, 0, 0, null);
  public static final Verdict HANDLED = new Verdict(Action.NONE, 0, 0, null);

  public Verdict returning(int value) {
    return new Verdict(action, errno, value, target);
  }

  public static Verdict finish(int errno, @Nullable String target) {
    return new Verdict(Action.FINISH, errno, 0, target);
  }
}

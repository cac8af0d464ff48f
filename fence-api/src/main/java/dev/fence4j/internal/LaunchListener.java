package dev.fence4j.internal;

import dev.fence4j.Plan;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells a caller of the launches that its own thread starts, through code that it does not know.
 * That code may add to the policy and the command, so neither identifies the launch.
 */
public final class LaunchListener implements AutoCloseable {
  private static final ThreadLocal<LaunchListener> CURRENT = new ThreadLocal<>();

  private final Consumer<Plan> started;
  private final @Nullable LaunchListener outer = CURRENT.get();

  private LaunchListener(Consumer<Plan> started) {
    this.started = started;
  }

  /** Listens until it is closed, which the same thread must do. */
  public static LaunchListener onThisThread(Consumer<Plan> started) {
    LaunchListener listener = new LaunchListener(started);
    CURRENT.set(listener);
    return listener;
  }

  /** Called once a launch is live, on the thread that asked for it. */
  public static void announce(Plan plan) {
    LaunchListener listener = CURRENT.get();
    if (listener != null) {
      listener.started.accept(plan);
    }
  }

  @Override
  public void close() {
    if (outer == null) {
      CURRENT.remove();
    } else {
      CURRENT.set(outer);
    }
  }
}

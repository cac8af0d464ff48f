package dev.fence4j;

/**
 * Hears of a sandbox's launches. It is called on several threads, and the launch waits for it. What
 * it throws is logged. {@link Sandbox#stop} and {@link Sandbox#close} throw {@link
 * IllegalStateException} when it calls them: do that on another thread.
 */
public interface LaunchListener {
  /** The launch is among {@link Sandbox#liveLaunches}, and another thread can stop it. */
  default void started(Plan plan) {}

  /**
   * The launch has been cleaned up and has left {@link Sandbox#liveLaunches}. Its outcome is
   * delivered once this returns. A very short launch may end before the call that started it has
   * returned, but never before {@link #started} has.
   */
  default void ended(Plan plan) {}
}

package dev.fence4j.internal.util;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Clean-up steps that run once, last added first, on whichever thread asks first. */
public final class Steps {
  private record Step(String name, Closeable action) {}

  private final String owner;
  private final Deque<Step> steps = new ArrayDeque<>();

  /** The log names each step after {@code owner}, such as a launch's id. */
  public Steps(String owner) {
    this.owner = owner;
  }

  /** The name completes "clean-up:" in the log, as in "stop the proxy". */
  public synchronized void add(String name, Closeable step) {
    steps.push(new Step(name, step));
  }

  /** Tries every step that has not run yet, and returns the failures. */
  public synchronized List<IOException> run() {
    List<IOException> failures = new ArrayList<>();
    // An interrupt would close the channels that the steps read and write through.
    boolean interrupted = Thread.interrupted();
    while (!steps.isEmpty()) {
      Step step = steps.pop();
      Log.debug(owner, "clean-up:", step.name());
      try {
        step.action().close();
      } catch (IOException | RuntimeException e) {
        Log.debug(owner, "clean-up failed:", e.getClass().getName());
        failures.add(e instanceof IOException failure ? failure : new IOException(e));
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return failures;
  }

  /** Throws one exception that holds all of these, unless there are none. */
  public static void throwIfAny(List<IOException> failures) throws IOException {
    if (!failures.isEmpty()) {
      IOException all = new IOException("Clean-up failed: " + failures.get(0).getMessage());
      failures.forEach(all::addSuppressed);
      throw all;
    }
  }
}

package dev.fence4j.agent;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Clean-up that runs once, last added first, whichever thread gets there first. */
final class Steps {
  private final Deque<Recipe.Step> steps = new ArrayDeque<>();

  synchronized void add(Recipe.Step step) {
    steps.push(step);
  }

  /** Tries every step that has not run yet, and returns the failures. */
  synchronized List<IOException> run() {
    List<IOException> failures = new ArrayList<>();
    // An interrupt would close the channels that the steps read and write through.
    boolean interrupted = Thread.interrupted();
    while (!steps.isEmpty()) {
      try {
        steps.pop().run();
      } catch (IOException e) {
        failures.add(e);
      } catch (RuntimeException e) {
        failures.add(new IOException(e));
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return failures;
  }
}

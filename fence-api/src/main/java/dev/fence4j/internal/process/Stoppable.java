package dev.fence4j.internal.process;

import java.io.IOException;
import java.time.Duration;

/** Signals and waits for a command's process tree, or for all of a session's. Thread-safe. */
public interface Stoppable {
  /** Sends TERM to the command. */
  void terminate();

  /** Kills the tree. */
  void kill();

  /** Returns whether the tree is gone, or was never started, within this time. */
  boolean awaitEnd(Duration timeout) throws IOException;
}

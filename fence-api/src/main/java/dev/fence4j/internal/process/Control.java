package dev.fence4j.internal.process;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Signals and waits for a command's process tree. Thread-safe. */
public interface Control extends Closeable {
  /** Takes the process that the core spawned; returns its diagnostics if the command never ran. */
  Optional<String> awaitStart(Process wrapper) throws IOException;

  /** Blocks for as long as the command runs. */
  void awaitCommand(Process wrapper);

  /** Sends TERM to the command. */
  void terminate();

  /** Kills the tree. */
  void kill();

  /** Returns whether the tree is gone, or was never started, within this time. */
  boolean awaitEnd(Duration timeout) throws IOException;
}

package dev.fence4j.internal.process;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/** Control of a command through its wrapper. Thread-safe. */
public interface Control extends Closeable, Stoppable {
  /** Takes the process that the core spawned; returns its diagnostics if the command never ran. */
  Optional<String> awaitStart(Process wrapper) throws IOException;

  /** Blocks for as long as the command runs. */
  void awaitCommand(Process wrapper);
}

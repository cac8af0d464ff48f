package dev.fence4j.internal.process;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Control of a command through its wrapper. Thread-safe. */
public interface Control extends Closeable, Stoppable {
  /** Takes the process that the core spawned; returns its diagnostics if the command never ran. */
  Optional<String> awaitStart(Process wrapper) throws IOException;

  /** Blocks for as long as the command runs. */
  void awaitCommand(Process wrapper);

  /** Sets who takes the words of each line that {@link CommandReport} describes. */
  default void reportTo(Consumer<List<String>> reader) {}

  /** Passes on the lines that have arrived. */
  default void takeReports() {}

  /** Has the launcher read its cgroup's counters now. */
  default void askToCatchUp() {}
}

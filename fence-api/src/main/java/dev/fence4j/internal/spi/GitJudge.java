package dev.fence4j.internal.spi;

import dev.fence4j.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Judges a repository's settings, hooks and pointers by their content, as it does for the broker.
 */
public interface GitJudge {
  /** Writes as much of the content as a launch may, and reports the rest. */
  void write(Path file, byte[] content, Consumer<Event> refusals) throws IOException;
}

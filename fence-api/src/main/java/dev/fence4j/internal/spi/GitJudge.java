package dev.fence4j.internal.spi;

import java.util.function.Consumer;
import java.nio.file.Path;
import dev.fence4j.Event;
import java.io.IOException;
/** Judges a repository's settings, hooks and pointers by their content, as it does for the broker. */
public interface GitJudge {
  /** Writes as much of the content as a launch may, and reports the rest. */
  void write(Path file, byte[] content, Consumer<Event> refusals) throws IOException;
}

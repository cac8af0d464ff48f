package dev.fence4j.internal.state;

import java.io.IOException;
import java.nio.file.Path;

/** Finishes the work of a dead owner's launches, before their records are removed. */
@FunctionalInterface
public interface Reaper {
  /** If it throws, the folder stays for a later sandbox. */
  void reap(Path ownerFolder) throws IOException;
}

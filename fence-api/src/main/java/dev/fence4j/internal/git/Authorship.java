package dev.fence4j.internal.git;

import java.nio.file.Path;
import java.util.Optional;

/** Tells what a launch wrote from what was there before, or what the user wrote meanwhile. */
interface Authorship {
  /** {@code top} is the git folder or working tree that holds the file, which exists. */
  boolean wrote(Path file, Path top);

  /** Whether the folder has been moved, so that a relative path in it now leads elsewhere. */
  boolean moved(Path folder);

  /** Whether the broker has checked the settings, hooks and symlinks as they were written. */
  default boolean wasBrokered() {
    return false;
  }

  /**
   * What one of a git folder's settings files or its HEAD held. Empty if the launch made the
   * folder.
   */
  default Optional<String> earlier(Path gitFolder, String name) {
    return Optional.empty();
  }
}

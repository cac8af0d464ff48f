package dev.fence4j.spi;

import java.nio.file.Path;
import java.util.Optional;

/** A real path where the access differs from its parent's. It holds down to the next region. */
public interface Region {
  /** Where the region starts. */
  Path path();

  /** What the launch may do there. */
  Access access();

  /** Whether it was on the host when the policy was resolved. */
  boolean exists();

  /** Whether it is absent and the child could create it. See {@link Fence#needsPlaceholders}. */
  boolean needsPlaceholder();

  /** Whether it, or its placeholder, is a folder. */
  boolean isFolder();

  /** Harmless content to show for a hidden file whose tool gives up when it cannot read it. */
  Optional<String> standIn();
}

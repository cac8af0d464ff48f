package dev.fence4j.linux.supervisor.config;

import dev.fence4j.spi.Access;
import java.nio.file.Path;

/**
 * The file access that a backend enforces, or would in Monitor mode: the policy, with the backend's
 * own grants and gaps.
 */
public interface EffectiveAccess {
  /** The access to a real path of the host. */
  Access access(Path path);

  /** Whether the child can make a file at this path of its own view. */
  default boolean isWritableInside(Path path) {
    return access(path) == Access.WRITE;
  }

  /** Whether a writable path is pinned, so that it cannot be renamed or removed. */
  default boolean pins(Path path) {
    return false;
  }

  /**
   * Called when the child is about to create this path, or open it for writing. It may change only
   * what is reported.
   */
  default void creating(Path path, boolean exists) {}

  /** Whether a writable entry of this folder can be removed or replaced. */
  default boolean takesNames(Path folder) {
    return access(folder) == Access.WRITE;
  }
}

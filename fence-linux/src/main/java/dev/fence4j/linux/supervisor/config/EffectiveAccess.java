package dev.fence4j.linux.supervisor.config;

import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.Optional;

/** What a backend enforces, or would: the policy's verdicts, with its own grants and gaps. */
public interface EffectiveAccess {
  /** The verdict on a real path of the host's. */
  Access access(Path path);

  /** Whether the child can make a file at this path of its own view. */
  default boolean isWritableInside(Path path) {
    return access(path) == Access.WRITE;
  }

  /** Whether a writable path is still held in its place. */
  default boolean pins(Path path) {
    return false;
  }

  /** Hears that the child is about to create or open for writing something at this path. */
  default void creating(Path path) {}

  /** The harmless file to show in place of a hidden one, where no mount does. */
  default Optional<Path> standIn(Path hidden) {
    return Optional.empty();
  }

  /** Whether it is a readable folder that has no rule of its own, since a deny lies beneath it. */
  default boolean isSplit(Path path) {
    return false;
  }
}

package dev.fence4j.spi;

import dev.fence4j.FenceException;
import java.nio.file.Path;
import java.util.Optional;

/** What the core offers a backend that is looking for its mechanism. */
public interface CheckRequest {
  /** The first executable of that name in the absolute entries of the host's {@code PATH}. */
  Optional<Path> find(String program);

  /**
   * Admits a program with its interpreter, or a package folder, and returns its real path. The core
   * admits it again at every launch, against that launch's policy.
   *
   * @throws FenceException if someone else, or the launch itself, could replace it
   */
  Path admit(Path path) throws FenceException;

  /**
   * Runs an admitted program with an empty environment, and returns the first line that it prints.
   *
   * @throws FenceException if it fails, or takes over 30 seconds
   */
  String ask(Path program, String... arguments) throws FenceException;

  /**
   * A private folder, shared by this user's sandboxes, for programs that the backend carries. No
   * launch can write it.
   *
   * @throws FenceException if programs cannot run from it
   */
  Path programFolder() throws FenceException;

  /**
   * Whether a launch that will be {@linkplain WrapRequest#watch watched} is waiting for this check.
   * What that needs may start to load meanwhile. The check's result must not depend on it.
   */
  boolean watch();
}

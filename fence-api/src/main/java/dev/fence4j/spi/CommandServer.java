package dev.fence4j.spi;

import java.nio.file.Path;

/** How a later command joins a boundary in which Fence's launcher serves a session. */
public interface CommandServer {
  /** Where the launcher listens, directly in the session's folder. */
  Path socket();

  /**
   * Renders a command, with no side effect. The result's only file is the command's script, which
   * the core may send to the socket itself in place of spawning the argv.
   */
  Wrapping join(WrapRequest command);
}

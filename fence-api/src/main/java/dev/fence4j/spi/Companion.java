package dev.fence4j.spi;

import java.io.Closeable;
import java.io.IOException;

/**
 * Something of a backend's that lives on the host for as long as one launch: a supervisor, a log
 * reader, or the duty to remove a container. A plan never starts it.
 */
@FunctionalInterface
public interface Companion {
  /**
   * Called once the launch's files are written, before the wrapper is spawned. The core closes the
   * result on every ending, after the tree has gone and before the files are removed. It must
   * deliver its last events before {@code close} returns.
   *
   * @throws IOException to refuse the launch; a {@code FenceException} is passed on as it is
   */
  Closeable start(Observer observer) throws IOException;
}

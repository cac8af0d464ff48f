package dev.fence4j.launcher.plan;

import dev.fence4j.internal.util.MachineMemory;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Optional;

/** How much a launch's files may hold in memory. A tmpfs may by default take half of it. */
public final class SharedMemory {
  public static final Path FOLDER = Path.of("/dev/shm");

  private static final int SHARE = 8;

  private static final long MOST_BYTES = MachineMemory.bytes() / SHARE;

  private SharedMemory() {}

  /** Empty if a limit on memory bounds them already. */
  public static Optional<Long> size(WrapRequest request) {
    return request.limits().memory().isPresent() ? Optional.empty() : Optional.of(MOST_BYTES);
  }
}

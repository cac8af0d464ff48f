package dev.fence4j.launcher.plan;

import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** How much a launch's files may hold in memory. A tmpfs may by default take half of it. */
public final class SharedMemory {
  public static final Path FOLDER = Path.of("/dev/shm");

  private static final int SHARE = 8;

  /** For a plan on a machine that does not say how much it has. */
  private static final long ASSUMED_MEMORY = 16L << 30;

  private static final long MOST_BYTES = machineMemory() / SHARE;

  private SharedMemory() {}

  /** Empty if a limit on memory bounds them already. */
  public static Optional<Long> size(WrapRequest request) {
    return request.limits().memory().isPresent() ? Optional.empty() : Optional.of(MOST_BYTES);
  }

  private static long machineMemory() {
    try {
      String text = Files.readString(Path.of("/proc/meminfo"));
      return Long.parseLong(text.substring("MemTotal:".length(), text.indexOf("kB")).strip()) << 10;
    } catch (IOException | IndexOutOfBoundsException | NumberFormatException notOnThisSystem) {
      return ASSUMED_MEMORY;
    }
  }
}

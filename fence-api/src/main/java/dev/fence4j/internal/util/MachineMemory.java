package dev.fence4j.internal.util;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** How much memory the machine has, whatever a container may use of it. */
public final class MachineMemory {
  /** For a machine that does not say how much it has. */
  private static final long ASSUMED_BYTES = 16L << 30;

  private MachineMemory() {}

  public static long bytes() {
    try {
      String text = Files.readString(Path.of("/proc/meminfo"));
      return Long.parseLong(text.substring("MemTotal:".length(), text.indexOf("kB")).strip()) << 10;
    } catch (IOException | IndexOutOfBoundsException | NumberFormatException notOnThisSystem) {
      return ASSUMED_BYTES;
    }
  }
}

package dev.fence4j.undo.internal.folder;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.fence4j.undo.internal.tree.Type;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Decides whether an unchanged ctime will show that an entry is unchanged. */
final class ChangeTimes {
  /** FAT has no ctime. In memory, a write through {@code mmap} need not change it. */
  private static final Set<String> UNRELIABLE =
      Set.of("tmpfs", "ramfs", "hugetlbfs", "vfat", "msdos", "exfat", "fuseblk");

  private static final long SECOND = SECONDS.toNanos(1);
  private static final long FINE_STEP = MILLISECONDS.toNanos(50);

  private final long start = MILLISECONDS.toNanos(System.currentTimeMillis());
  private final Map<Long, Boolean> reliable = new ConcurrentHashMap<>();

  /** A second change within one step of the file system's clock would get the same ctime. */
  boolean isSettled(Found found, Path path) {
    long changed = found.stat().changed();
    long step = changed % SECOND == 0 ? 2 * SECOND + FINE_STEP : FINE_STEP;
    // Asked by a link's own path, Java would name the file system of its target.
    Path near = found.type() == Type.LINK ? path.resolveSibling("") : path;
    return changed < start - step
        && reliable.computeIfAbsent(found.device(), device -> isReliable(near));
  }

  private static boolean isReliable(Path path) {
    try {
      return !UNRELIABLE.contains(Files.getFileStore(path).type());
    } catch (IOException unknown) {
      return false;
    }
  }
}

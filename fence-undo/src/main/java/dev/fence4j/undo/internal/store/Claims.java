package dev.fence4j.undo.internal.store;

import dev.fence4j.internal.host.ProcessLock;
import dev.fence4j.internal.host.StateFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Says who is at work in the store, across threads and JVMs. Each worker first makes a claim, and
 * then looks for claims that clash with it, so of two that clash at least one sees the other.
 */
final class Claims {
  /** A claim is locked just after it is made, so an older one with no lock was left by a crash. */
  private static final Duration TO_LOCK = Duration.ofMinutes(1);

  /** A locked file, whose name ends in what the work is. */
  record Claim(Path file, ProcessLock lock) implements Closeable {
    @Override
    public void close() throws IOException {
      try (ProcessLock held = lock) {
        Files.deleteIfExists(file);
      }
    }
  }

  final Path folder;

  Claims(Path store) {
    folder = store.resolve("claims");
  }

  Claim claim(String work) throws IOException {
    while (true) {
      Path file = folder.resolve(ProcessLock.namePrefix() + StateFiles.randomName(8) + "." + work);
      // Another JVM that is testing the file holds it for a moment.
      Optional<ProcessLock> lock = ProcessLock.tryAcquire(Files.createFile(file));
      if (lock.isPresent()) {
        return new Claim(file, lock.orElseThrow());
      }
      Files.delete(file);
    }
  }

  /** Whether a live worker other than the holder of {@code own} has claimed that work. */
  boolean isClaimed(String work, Claim own) throws IOException {
    for (Path file : Store.list(folder)) {
      if (!file.equals(own.file()) && file.toString().endsWith("." + work)) {
        if (ProcessLock.isHeld(file)) {
          return true;
        }
        if (file.toFile().lastModified() < System.currentTimeMillis() - TO_LOCK.toMillis()) {
          Files.deleteIfExists(file);
        }
      }
    }
    return false;
  }
}

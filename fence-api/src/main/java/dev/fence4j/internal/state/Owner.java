package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.host.ProcessLock;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A live sandbox's entry in the shared folder. Its JVM holds a {@link ProcessLock} on the entry.
 * Wrappers lock the second byte until their process trees are gone.
 */
final class Owner implements Closeable {
  private static final String FORMAT = "fence-owner 1\n";
  private static final Duration TREE_TIMEOUT = Duration.ofSeconds(3);

  private final Path file;
  private final ProcessLock lock;

  private Owner(Path file, ProcessLock lock) {
    this.file = file;
    this.lock = lock;
  }

  static String newId() {
    return ProcessLock.namePrefix() + StateFiles.randomName(6);
  }

  /** Records that {@code folder}, which is named by the owner's id, is in use. */
  static Owner register(StateFolder shared, Path folder) throws IOException {
    Path file = entry(shared, folder);
    List<Owner> registered = new ArrayList<>();
    StateLock.run(
        shared.path(),
        () -> {
          StateFolder.createPrivate(shared.path().resolve("owners"));
          Files.writeString(file, FORMAT + folder);
          ProcessLock lock =
              ProcessLock.tryAcquire(file).orElseThrow(() -> new IOException(file + " is locked"));
          registered.add(new Owner(file, lock));
        });
    return registered.get(0);
  }

  static Path entry(StateFolder shared, Path folder) {
    return shared.path().resolve("owners").resolve(folder.getFileName());
  }

  Path file() {
    return file;
  }

  /** Removes what dead owners left: their placeholders, their folders, then their entries. */
  static void reapDead(
      StateFolder shared, Placeholders placeholders, Reaper reaper, List<IOException> failures)
      throws IOException {
    List<Path> entries = new ArrayList<>();
    // Under the lock, no entry is seen between its creation and its locking.
    StateLock.run(
        shared.path(),
        () -> {
          try (DirectoryStream<Path> all =
              Files.newDirectoryStream(shared.path().resolve("owners"))) {
            all.forEach(entries::add);
          }
        });
    for (Path entry : entries) {
      String id = String.valueOf(entry.getFileName());
      try {
        if (!ProcessLock.isOfThisJvm(entry)) {
          reapIfDead(entry, id, placeholders, reaper);
        }
      } catch (NoSuchFileException | OverlappingFileLockException takenByAnotherReaper) {
        // It finishes the job.
      } catch (IOException e) {
        failures.add(e);
      }
    }
  }

  private static void reapIfDead(Path entry, String id, Placeholders placeholders, Reaper reaper)
      throws IOException {
    String text = new String(Files.readAllBytes(entry), UTF_8);
    // An entry in a later format is left to the release that wrote it.
    if (!text.isEmpty() && !text.startsWith(FORMAT)) {
      return;
    }
    try (ProcessLock lock = ProcessLock.tryAcquire(entry).orElse(null)) {
      if (lock == null || !Waits.poll(TREE_TIMEOUT, () -> lock.tryLockByte(1))) {
        return;
      }
      placeholders.releaseOwner(id);
      if (text.endsWith("/" + id)) {
        Path folder = Path.of(text.substring(FORMAT.length()));
        reaper.reap(folder);
        Trees.delete(StateFolder.runsOf(folder));
        Trees.delete(folder);
      }
      Files.delete(entry);
    }
  }

  /** Drops the lock. The entry stays, for a later reaper, unless it was deleted first. */
  @Override
  public void close() throws IOException {
    lock.close();
  }
}

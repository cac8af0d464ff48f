package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * A live sandbox's entry in the shared folder. Its JVM locks the first byte, and the kernel drops
 * that lock however the JVM ends; unlike a process id, it is never reused or seen differently from
 * another namespace. Wrappers lock the second byte until their trees are gone.
 */
final class Owner implements Closeable {
  private static final String FORMAT = "fence-owner 1\n";
  private static final Duration TREE_PATIENCE = Duration.ofSeconds(3);

  /** Marks this JVM's entries, which it must never open again: closing would drop their locks. */
  private static final String THIS_JVM = jvmToken();

  private final Path file;
  private final FileChannel lock;

  private Owner(Path file, FileChannel lock) {
    this.file = file;
    this.lock = lock;
  }

  static String newId() {
    return THIS_JVM + StateFiles.randomName(6);
  }

  private static String jvmToken() {
    ProcessHandle self = ProcessHandle.current();
    long start = self.info().startInstant().orElse(Instant.EPOCH).toEpochMilli();
    int hash = Long.hashCode((start << 22 | self.pid()) * 0x9e3779b97f4a7c15L);
    return Integer.toUnsignedString(hash, Character.MAX_RADIX) + "_";
  }

  /** Records that {@code folder}, which is named by the owner's id, is in use. */
  static Owner register(StateFolder shared, Path folder) throws IOException {
    Path file = entry(shared, folder);
    List<Owner> registered = new ArrayList<>();
    shared.locked(
        () -> {
          StateFolder.createPrivate(shared.path().resolve("owners"));
          Files.writeString(file, FORMAT + folder);
          FileChannel lock = FileChannel.open(file, READ, WRITE);
          if (lock.tryLock(0, 1, false) == null) {
            lock.close();
            throw new IOException(file + " is locked");
          }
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
  static void reapDead(StateFolder shared, Placeholders placeholders, List<IOException> failures)
      throws IOException {
    List<Path> entries = new ArrayList<>();
    // Under the lock, no entry is seen between its creation and its locking.
    shared.locked(
        () -> {
          try (DirectoryStream<Path> all =
              Files.newDirectoryStream(shared.path().resolve("owners"))) {
            all.forEach(entries::add);
          }
        });
    for (Path entry : entries) {
      String id = String.valueOf(entry.getFileName());
      try {
        if (!id.startsWith(THIS_JVM)) {
          reapIfDead(entry, id, placeholders);
        }
      } catch (NoSuchFileException | OverlappingFileLockException takenByAnotherReaper) {
        // It finishes the job.
      } catch (IOException e) {
        failures.add(e);
      }
    }
  }

  private static void reapIfDead(Path entry, String id, Placeholders placeholders)
      throws IOException {
    String text = new String(Files.readAllBytes(entry), UTF_8);
    try (FileChannel lock = FileChannel.open(entry, READ, WRITE)) {
      // An entry in a later format is left to the release that wrote it.
      if (!(text.isEmpty() || text.startsWith(FORMAT))
          || lock.tryLock(0, 1, false) == null
          || !Waits.poll(TREE_PATIENCE, () -> lock.tryLock(1, 1, false) != null)) {
        return;
      }
      placeholders.releaseOwner(id);
      if (text.endsWith("/" + id)) {
        Path folder = Path.of(text.substring(FORMAT.length()));
        Trees.delete(StateFolder.lentBy(folder));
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

package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Takes all of a small disk but the room given, until it is closed. */
final class DiskFiller implements Closeable {
  private static final int BLOCK = 4_096;
  private static final long SMALL = 16 << 20;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** What a disk can run out of. */
  enum Unit {
    BLOCKS,
    INODES
  }

  private final Path big;
  private final Deque<Path> files = new ArrayDeque<>();

  DiskFiller(Path disk, Unit unit, int room) throws IOException {
    require(Files.getFileStore(disk).getTotalSpace() < SMALL, disk + " is no disk of the soak's");
    big = disk.resolve("filler");
    if (unit == Unit.BLOCKS) {
      files.push(big);
      topUp();
      try (RandomAccessFile file = new RandomAccessFile(big.toFile(), "rw")) {
        file.setLength(file.length() - (long) room * BLOCK);
      }
      return;
    }
    // A launch's Landlock rules hold the last filler's inodes for a moment after it has ended.
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    do {
      takeInodes(disk);
    } while (files.size() < room && System.nanoTime() - deadline < 0);
    require(files.size() >= room, disk + " has fewer than " + room + " free inodes");
    for (int i = 0; i < room; i++) {
      Files.delete(files.pop());
    }
  }

  private void takeInodes(Path disk) {
    try {
      while (true) {
        files.push(Files.createFile(disk.resolve("filler" + files.size())));
      }
    } catch (IOException e) {
      require(String.valueOf(e.getMessage()).contains("No space"), e);
    }
  }

  /** Takes the blocks that have become free. */
  void topUp() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(big.toFile(), "rw")) {
      file.seek(file.length());
      file.write(new byte[(int) Files.getFileStore(big).getUsableSpace()]);
    } catch (IOException e) {
      require(String.valueOf(e.getMessage()).contains("No space"), e);
    }
  }

  @Override
  public void close() throws IOException {
    while (!files.isEmpty()) {
      Files.delete(files.pop());
    }
  }
}

package dev.fence4j.docker.internal.image;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** A named lock in a folder, which excludes other threads and other JVMs. */
public record FolderLock(Semaphore turn, FileChannel channel) implements Closeable {
  /**
   * Threads queue here first: a file lock belongs to the whole JVM, and closing any channel on the
   * file drops it.
   */
  private static final Map<Path, Semaphore> TURNS = new ConcurrentHashMap<>();

  public static FolderLock take(Path folder, String name) throws IOException {
    Path file = Files.createDirectories(folder.resolve(".locks")).toRealPath().resolve(name);
    Semaphore turn = TURNS.computeIfAbsent(file, unused -> new Semaphore(1));
    turn.acquireUninterruptibly();
    FileChannel channel = null;
    try {
      channel = FileChannel.open(file, CREATE, WRITE);
      channel.lock();
      return new FolderLock(turn, channel);
    } catch (IOException | RuntimeException e) {
      try (FileChannel opened = channel) {
        throw e;
      } finally {
        turn.release();
      }
    }
  }

  @Override
  public void close() throws IOException {
    try {
      channel.close();
    } finally {
      turn.release();
    }
  }
}

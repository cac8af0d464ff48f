package dev.fence4j.internal.host;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * A lock on a file's first byte, which tells other processes that a JVM is alive. The kernel drops
 * it however the JVM ends. Unlike a process id, it is never reused and looks the same from every
 * PID namespace.
 *
 * <p>Closing any channel to a file drops all of this JVM's locks on it. So a lock file's name
 * starts with {@link #namePrefix}, and the JVM must not open a file with that prefix a second time.
 */
public final class ProcessLock implements Closeable {
  private static final String THIS_JVM = jvmToken();

  private final FileChannel channel;

  private ProcessLock(FileChannel channel) {
    this.channel = channel;
  }

  /** Comes from the process, so that copies of Fence in other class loaders get the same one. */
  private static String jvmToken() {
    ProcessHandle self = ProcessHandle.current();
    long start = self.info().startInstant().orElse(Instant.EPOCH).toEpochMilli();
    int hash = Long.hashCode((start << 22 | self.pid()) * 0x9e3779b97f4a7c15L);
    return Integer.toUnsignedString(hash, Character.MAX_RADIX) + "_";
  }

  public static String namePrefix() {
    return THIS_JVM;
  }

  public static boolean isOfThisJvm(Path file) {
    return String.valueOf(file.getFileName()).startsWith(THIS_JVM);
  }

  /** Locks an existing file. Returns empty if another process holds it. */
  public static Optional<ProcessLock> tryAcquire(Path file) throws IOException {
    ProcessLock lock = new ProcessLock(FileChannel.open(file, READ, WRITE));
    boolean locked = false;
    try {
      locked = lock.tryLockByte(0);
      return locked ? Optional.of(lock) : Optional.empty();
    } finally {
      if (!locked) {
        lock.close();
      }
    }
  }

  /**
   * Whether a live JVM holds the file. One of this JVM's counts as held while it exists. The test
   * takes a shared lock, so a child that can only read the file cannot make it look held.
   */
  public static synchronized boolean isHeld(Path file) throws IOException {
    if (isOfThisJvm(file)) {
      return Files.exists(file);
    }
    try (FileChannel probe = FileChannel.open(file, READ)) {
      return probe.tryLock(0, 1, true) == null;
    } catch (NoSuchFileException | OverlappingFileLockException notHeldByItsOwner) {
      return false;
    }
  }

  /** Locks one more byte until {@link #close}. Returns false if another process holds it. */
  public boolean tryLockByte(long position) throws IOException {
    return channel.tryLock(position, 1, false) != null;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}

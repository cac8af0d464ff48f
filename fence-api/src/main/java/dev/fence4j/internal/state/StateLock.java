package dev.fence4j.internal.state;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * The lock that all of a user's hosts share. Each holder writes a new number in the file, so that a
 * waiter can tell a long queue from one holder that is stuck.
 */
final class StateLock {
  private static final Duration FOR_ONE_HOLDER = Duration.ofSeconds(5);
  private static final Duration FOR_THE_QUEUE = Duration.ofSeconds(60);

  /** A step that runs under the lock. */
  interface Step {
    void run() throws IOException;
  }

  private final Path folder;
  private final Path file;
  private long holder;
  private long heldSince = System.nanoTime();

  private StateLock(Path folder) {
    this.folder = folder;
    file = folder.resolve("lock");
  }

  /** Runs {@code step} while no other thread or process of this user does. */
  static void run(Path folder, Step step) throws IOException {
    StateLock lock = new StateLock(folder);
    if (!Waits.poll(FOR_THE_QUEUE, () -> lock.tryToRun(step))) {
      throw lock.held(FOR_THE_QUEUE);
    }
  }

  private boolean tryToRun(Step step) throws IOException {
    // A process loses its file locks when it closes any descriptor of the file, so only one thread
    // may have it open. An interned string is the only monitor that all class loaders share. It
    // must not start with a package name, because shading would rewrite that.
    synchronized (("fence state lock " + folder).intern()) {
      // RandomAccessFile is used because an interrupt would close a channel.
      try (RandomAccessFile lock = new RandomAccessFile(file.toFile(), "rw")) {
        if (lock.getChannel().tryLock() != null) {
          sign(lock);
          step.run();
          return true;
        }
        byte[] number = new byte[Long.BYTES];
        long seen = lock.read(number) < 0 ? 0 : ByteBuffer.wrap(number).getLong();
        if (seen != holder) {
          holder = seen;
          heldSince = System.nanoTime();
        }
      }
    }
    if (System.nanoTime() - heldSince > FOR_ONE_HOLDER.toNanos()) {
      throw held(FOR_ONE_HOLDER);
    }
    return false;
  }

  private static void sign(RandomAccessFile lock) {
    try {
      lock.write(
          ByteBuffer.allocate(Long.BYTES).putLong(ThreadLocalRandom.current().nextLong()).array());
    } catch (IOException noRoom) {
      // Waiters may then give up sooner, but a full disk must not stop a clean-up.
    }
  }

  private FenceException held(Duration time) {
    return new FenceException(
        FenceException.STATE_FOLDER,
        Text.printable(
            "%s has held the lock %s for over %d seconds."
                .formatted(holderName(), file, time.toSeconds())),
        "Let that process go on, as from a breakpoint or with kill -CONT, or end it.");
  }

  /** A line of the kernel's list reads {@code 1: POSIX ADVISORY WRITE PID DEVICE:INODE 0 EOF}. */
  private String holderName() {
    try (Stream<String> locks = Files.lines(Path.of("/proc/locks"))) {
      String inode = ":" + Long.toUnsignedString((Long) Files.getAttribute(file, "unix:ino"));
      return locks
          .map(line -> line.split(" +", -1))
          .filter(fields -> fields.length > 5 && fields[5].endsWith(inode))
          .flatMap(fields -> ProcessHandle.of(Long.parseLong(fields[4])).stream())
          .map(process -> "Process " + process.pid() + programOf(process))
          .findFirst()
          .orElse("A process in another container");
    } catch (IOException notLinux) {
      return "Another process, which lsof can name,";
    }
  }

  private static String programOf(ProcessHandle process) {
    return process.info().command().map(program -> " (" + program + ")").orElse("");
  }
}

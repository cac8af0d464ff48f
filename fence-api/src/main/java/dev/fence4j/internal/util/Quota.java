package dev.fence4j.internal.util;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Shares out a resource of the JVM that children can use up, so that a greedy launch leaves some
 * for the others. Thread-safe.
 *
 * <p>A share may grow while it is smaller than what is left of three quarters of the whole: the
 * first takes at most half of that, the next half of the rest. The last quarter is kept for shares
 * that are still small.
 */
public final class Quota {
  /** Half of the descriptors that the JVM may open. */
  public static final Quota DESCRIPTORS = new Quota(descriptorLimit() / 2);

  /** A quarter of the heap, in bytes. */
  public static final Quota MEMORY = new Quota(Runtime.getRuntime().maxMemory() / 4);

  /** What a JVM on macOS raises its limit to, at least. */
  private static final long USUAL_DESCRIPTORS = 10_240;

  private static final int SMALL_SHARES = 128;

  private final long whole;
  private final AtomicLong used = new AtomicLong();

  /** For tests; the product has the two above. */
  public Quota(long whole) {
    this.whole = whole;
  }

  /** Read from /proc, since loading the management beans would slow a JVM's first launch. */
  private static long descriptorLimit() {
    String name = "Max open files";
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/limits"))) {
        if (line.startsWith(name)) {
          return Long.parseLong(line.substring(name.length()).strip().split(" ", 2)[0]);
        }
      }
    } catch (IOException notLinux) {
      // The usual limit stands in.
    }
    return USUAL_DESCRIPTORS;
  }

  /** An empty share, for one holder. */
  public Share newShare() {
    return new Share();
  }

  /** What one holder has. Not thread-safe. */
  public final class Share {
    private long held;

    private Share() {}

    public long held() {
      return held;
    }

    /** Records a change, whether or not there was room for it. */
    public void add(long amount) {
      if (amount != 0) {
        held += amount;
        used.addAndGet(amount);
      }
    }

    public boolean hasRoom() {
      return roomAbove(held) > 0;
    }

    /** How far a share of this size is below its limit; negative if above. */
    public long roomAbove(long size) {
      long small = Math.min(whole / SMALL_SHARES - size, whole - used.get());
      return Math.max(small, leftForAll() - size);
    }

    /** What is left, not counting the part that is kept for small shares. */
    public long leftForAll() {
      return whole / 4 * 3 - used.get();
    }
  }
}

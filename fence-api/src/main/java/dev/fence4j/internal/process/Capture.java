package dev.fence4j.internal.process;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Keeps the first bytes of a stream, so that a child's output cannot exhaust the heap. */
public final class Capture extends ByteArrayOutputStream {
  private final int limit;
  private boolean truncated;

  public Capture(int limit) {
    this.limit = limit;
  }

  @Override
  public synchronized void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    int kept = Math.min(length, limit - count);
    truncated |= kept < length;
    int needed = count + kept;
    if (needed > capacity()) {
      // Left to itself, the buffer would double from any size, to nearly twice the limit.
      buf = Arrays.copyOf(buf, (int) Math.min(limit, 2L * Integer.highestOneBit(needed - 1)));
    }
    super.write(bytes, offset, kept);
  }

  synchronized int capacity() {
    return buf.length;
  }

  public synchronized boolean truncated() {
    return truncated;
  }
}

package dev.fence4j;

import java.io.ByteArrayOutputStream;

/** Keeps the first bytes of a stream, so that a child's output cannot exhaust the heap. */
final class Capture extends ByteArrayOutputStream {
  private final int limit;
  private boolean truncated;

  Capture(int limit) {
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
    super.write(bytes, offset, kept);
  }

  synchronized boolean truncated() {
    return truncated;
  }
}

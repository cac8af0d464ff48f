package dev.fence4j.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;

/** Keeps the first and the last bytes of a stream, so that a child cannot exhaust the heap. */
public final class Capture extends OutputStream {
  private static final int MAX_CHARACTER_BYTES = 4;

  private final int headLimit;
  private final int limit;

  /** The head, and then the tail as a ring. */
  private byte[] kept = new byte[0];

  private long total;

  public Capture(int headLimit, int tailLimit) {
    this.headLimit = headLimit;
    limit = headLimit + tailLimit;
  }

  @Override
  public void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    int needed = (int) Math.min(limit, total + length);
    if (needed > kept.length) {
      kept =
          Arrays.copyOf(
              kept, (int) Math.min(limit, Math.max(1, 2L * Integer.highestOneBit(needed - 1))));
    }
    for (int done = 0; done < length; ) {
      int at = next();
      int count = at == limit ? length - done : Math.min(length - done, limit - at);
      System.arraycopy(bytes, offset + done, kept, at, Math.min(count, limit - at));
      done += count;
      total += count;
    }
  }

  /** Where the next byte goes. It is the limit if there is no room, and no tail. */
  private int next() {
    return total < limit || limit == headLimit
        ? (int) Math.min(total, limit)
        : headLimit + (int) ((total - headLimit) % (limit - headLimit));
  }

  synchronized int capacity() {
    return kept.length;
  }

  public synchronized boolean truncated() {
    return total > limit;
  }

  /** The head and then the tail, with nothing between them. */
  public synchronized byte[] toByteArray() {
    byte[] all = Arrays.copyOf(kept, (int) Math.min(total, limit));
    if (truncated()) {
      int oldest = next();
      System.arraycopy(kept, oldest, all, headLimit, limit - oldest);
      System.arraycopy(kept, headLimit, all, headLimit + limit - oldest, oldest - headLimit);
    }
    return all;
  }

  /** As UTF-8. A line between the head and the tail says how much is missing. */
  public synchronized String text() {
    byte[] all = toByteArray();
    if (!truncated() || limit == headLimit) {
      return new String(all, UTF_8);
    }
    // Neither part may start or end within a character.
    ByteBuffer head = ByteBuffer.wrap(all, 0, headLimit);
    CharBuffer text = CharBuffer.allocate(headLimit);
    UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).decode(head, text, false);
    int tail = headLimit;
    while (tail < limit
        && tail < headLimit + MAX_CHARACTER_BYTES - 1
        && (all[tail] & 0xc0) == 0x80) {
      tail++;
    }
    long missing = total - head.position() - (limit - tail);
    return text.flip()
        + "\n["
        + missing
        + " bytes left out]\n"
        + new String(all, tail, limit - tail, UTF_8);
  }
}

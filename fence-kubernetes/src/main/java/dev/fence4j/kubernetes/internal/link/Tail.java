package dev.fence4j.kubernetes.internal.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** The last few kilobytes of some text from a pod. Thread-safe. */
public final class Tail {
  private static final int MAX_CHARACTERS = 4_096;

  private final StringBuilder text = new StringBuilder();

  public synchronized void add(ByteBuffer bytes) {
    text.append(UTF_8.decode(bytes)).delete(0, Math.max(0, text.length() - MAX_CHARACTERS));
  }

  /** Reads until the channel ends or is lost, and calls {@code onMore} after each part. */
  public void readFrom(Channel channel, Runnable onMore) {
    byte[] buffer = new byte[MAX_CHARACTERS];
    try (InputStream in = channel.in) {
      for (int count; (count = in.read(buffer)) >= 0; onMore.run()) {
        add(ByteBuffer.wrap(buffer, 0, count));
      }
    } catch (IOException lost) {
      // The link has the reason.
    }
  }

  @Override
  public synchronized String toString() {
    return text.toString();
  }
}

package dev.fence4j.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;

/** Passes a stream through unchanged, and shows its whole lines to a reader on the way. */
public final class LineTap extends InputStream {
  /** A longer line is shown in pieces, so that memory stays bounded. */
  private static final int MAX_LINE = 1 << 16;

  private static final int MAX_CONTINUATION = 3;

  private final InputStream in;
  private final Consumer<String> lines;
  private final ByteArrayOutputStream unfinished = new ByteArrayOutputStream();

  public LineTap(InputStream in, Consumer<String> lines) {
    this.in = in;
    this.lines = lines;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int count = in.read(bytes, offset, length);
    if (count < 0) {
      show();
      return count;
    }
    int end = offset + count;
    int afterLastLine = end;
    while (afterLastLine > offset && bytes[afterLastLine - 1] != '\n') {
      afterLastLine--;
    }
    unfinished.write(bytes, offset, afterLastLine - offset);
    int rest = afterLastLine;
    if (afterLastLine == offset && unfinished.size() > MAX_LINE) {
      // A piece must not end within a character.
      while (rest < Math.min(end, offset + MAX_CONTINUATION) && (bytes[rest] & 0xc0) == 0x80) {
        unfinished.write(bytes[rest++]);
      }
    }
    if (afterLastLine > offset
        || (unfinished.size() > MAX_LINE && (rest < end || count >= MAX_CONTINUATION))) {
      show();
    }
    unfinished.write(bytes, rest, end - rest);
    return count;
  }

  private void show() {
    if (unfinished.size() > 0) {
      String text = unfinished.toString(UTF_8);
      unfinished.reset();
      lines.accept(text);
    }
  }

  @Override
  public int available() throws IOException {
    return in.available();
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}

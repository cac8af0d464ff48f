package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.regex.Pattern;

/**
 * Turns a command's output into text for a model, as it arrives: valid Unicode, with no terminal
 * escapes, and with only the last state of a line that redraws itself. Past the limit it keeps the
 * head and the tail. Thread-safe.
 */
final class ModelText extends OutputStream {
  private static final char ESCAPE = 0x1b;
  private static final char BELL = 7;

  /** An escape that never ends must not swallow all that follows. */
  private static final int MAX_ESCAPE = 4_096;

  /** What a JVM and Node say of the variables that Fence gives every command. */
  private static final Pattern NOISE =
      Pattern.compile(
          "(?md)^(?:Picked up JAVA_TOOL_OPTIONS: .*\\n"
              + "|\\(node:\\d+\\) \\[UNDICI-EHPA\\] .*\\n"
              + "(?:\\(Use `node --trace-warnings .*\\n"
              + ")?)");

  private enum State {
    TEXT,
    AFTER_RETURN,
    AFTER_ESCAPE,
    /** Ends at a letter, as a colour does. */
    CONTROL_SEQUENCE,
    /** Ends at a bell or another escape, as a title or a link does. */
    STRING
  }

  private final int headLimit;
  private final int tailLimit;
  private final CharsetDecoder decoder =
      UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
  private final ByteBuffer undecoded = ByteBuffer.allocate(8 << 10);
  private final CharBuffer decoded = CharBuffer.allocate(undecoded.capacity());
  private final StringBuilder text = new StringBuilder();
  private State state = State.TEXT;
  private int escapeLength;

  /** How many characters have been cut out, after the head. */
  private long missing;

  /** The error of a failed build is at its end, so the tail gets two thirds. */
  ModelText(int limit) {
    headLimit = limit / 3;
    tailLimit = limit - headLimit;
  }

  @Override
  public void write(int b) {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    for (int done = 0, count; done < length; done += count) {
      count = Math.min(length - done, undecoded.remaining());
      decoder.decode(undecoded.put(bytes, offset + done, count).flip(), decoded.clear(), false);
      undecoded.compact();
      for (decoded.flip(); decoded.hasRemaining(); ) {
        state = next(decoded.get());
      }
      if (text.length() > 2L * (headLimit + tailLimit)) {
        cut();
      }
    }
  }

  private State next(char c) {
    escapeLength = c == ESCAPE ? 0 : escapeLength + 1;
    if (c == ESCAPE && state != State.AFTER_RETURN) {
      return State.AFTER_ESCAPE;
    } else if (state == State.TEXT
        || c == '\n'
        || (state != State.AFTER_RETURN && escapeLength > MAX_ESCAPE)) {
      return add(c);
    }
    return switch (state) {
      case AFTER_RETURN -> c == '\r' ? state : redraw(c);
      case AFTER_ESCAPE ->
          c == '['
              ? State.CONTROL_SEQUENCE
              : "]PX^_".indexOf(c) >= 0 ? State.STRING : c < '0' ? state : State.TEXT;
      case CONTROL_SEQUENCE -> c >= '@' ? State.TEXT : state;
      default -> c == BELL ? State.TEXT : state;
    };
  }

  private State redraw(char c) {
    text.setLength(Math.max(text.lastIndexOf("\n") + 1, missing > 0 ? headLimit : 0));
    return c == ESCAPE ? State.AFTER_ESCAPE : add(c);
  }

  private State add(char c) {
    // A broken escape can swallow the first half of a pair.
    boolean isHalf =
        Character.isLowSurrogate(c)
            && (text.isEmpty() || !Character.isHighSurrogate(text.charAt(text.length() - 1)));
    if (c == '\n' || c == '\t' || !(Character.isISOControl(c) || isHalf)) {
      text.append(c);
    }
    return c == '\r' ? State.AFTER_RETURN : State.TEXT;
  }

  private void cut() {
    int end = text.length() - tailLimit;
    if (end > headLimit) {
      missing += end - headLimit;
      text.delete(headLimit, end);
    }
  }

  /** Returns the text that has come since the last call. */
  synchronized String take() {
    cut();
    String taken = text.toString();
    if (missing > 0) {
      int head = Character.isHighSurrogate(taken.charAt(headLimit - 1)) ? headLimit - 1 : headLimit;
      int tail =
          taken.length() > headLimit && Character.isLowSurrogate(taken.charAt(headLimit))
              ? headLimit + 1
              : headLimit;
      taken =
          taken.substring(0, head)
              + "\n["
              + (missing + tail - head)
              + " characters left out]\n"
              + taken.substring(tail);
    }
    text.setLength(0);
    missing = 0;
    return NOISE.matcher(taken).replaceAll("");
  }
}

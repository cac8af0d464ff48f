package dev.fence4j.proxy.internal.io;

import dev.fence4j.proxy.internal.rules.Scrubber;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.function.Supplier;

/** Scrubs a message that arrives in pieces. What could begin a key waits for the next piece. */
public final class ScrubbedStream {
  private static final byte[] NOTHING = {};

  private final Supplier<Scrubber> scrubber;
  private byte[] held = NOTHING;

  /** The scrubber is asked for with each piece, since a key may change while a stream runs. */
  public ScrubbedStream(Supplier<Scrubber> scrubber) {
    this.scrubber = scrubber;
  }

  /** Takes all of the piece, and returns what may go on. After the last, nothing waits. */
  public ByteBuf next(ByteBuf piece, boolean isLast) {
    byte[] text = Arrays.copyOf(held, held.length + piece.readableBytes());
    piece.readBytes(text, held.length, piece.readableBytes());
    Scrubber now = scrubber.get();
    now.scrub(text, 0, text.length);
    int ready = text.length - (isLast ? 0 : now.undecided(text, 0, text.length));
    held = Arrays.copyOfRange(text, ready, text.length);
    return Unpooled.wrappedBuffer(text, 0, ready);
  }

  int heldBytes() {
    return held.length;
  }
}

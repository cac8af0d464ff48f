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
    // Decrypted text is the connection's own, and is scrubbed where it lies.
    boolean isOwn = held.length == 0 && piece.hasArray() && !piece.isReadOnly();
    ByteBuf whole =
        isOwn
            ? piece.readSlice(piece.readableBytes())
            : Unpooled.buffer(held.length + piece.readableBytes())
                .writeBytes(held)
                .writeBytes(piece);
    byte[] text = whole.array();
    int from = whole.arrayOffset();
    int to = from + whole.readableBytes();
    Scrubber now = scrubber.get();
    now.scrub(text, from, to);
    int ready = to - (isLast ? 0 : now.undecided(text, from, to));
    held = Arrays.copyOfRange(text, ready, to);
    return whole.writerIndex(ready - from);
  }

  int heldBytes() {
    return held.length;
  }
}

package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * Limits the number of one message's headers and trailers, and refuses folded ones. It throws,
 * which makes the message malformed.
 */
final class FieldLimits {
  /**
   * A parsed field takes many times its bytes, so a limit on bytes alone would not bound memory.
   */
  static final int MAX_FIELDS = 256;

  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private int count;
  private boolean afterField;

  /** Runs {@code decoder}, which calls {@link #onField} as it takes each field's line. */
  @Nullable Object decode(EmbeddedDecoder decoder, ByteBuf in) {
    input = in;
    try {
      if (afterField) {
        refuseFold();
      }
      Object piece = decoder.next(in);
      afterField &= piece == null;
      return piece;
    } finally {
      input = Unpooled.EMPTY_BUFFER;
    }
  }

  int count() {
    return count;
  }

  void onField() {
    if (++count > MAX_FIELDS) {
      throw new IllegalArgumentException("too many fields");
    }
    afterField = true;
    refuseFold();
  }

  /** Netty copies the whole value for each folded line, which would stall the shared loop. */
  private void refuseFold() {
    int next = input.isReadable() ? input.getByte(input.readerIndex()) : -1;
    if (next == ' ' || next == '\t') {
      throw new IllegalArgumentException("a folded field");
    }
  }
}

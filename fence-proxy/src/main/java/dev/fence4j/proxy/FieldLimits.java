package dev.fence4j.proxy;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.util.List;

/**
 * Holds one message's headers and trailers to what is cheap to parse. It throws, which the decoder
 * or {@link MessageReader} turns into a failed message.
 */
final class FieldLimits {
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private int count;
  private boolean afterField;

  /** Runs {@code decoder}, which calls {@link #onField} as it takes each field's line. */
  void decode(MessageReader.Decoder decoder, ByteBuf in, List<Object> out) throws Exception {
    input = in;
    try {
      if (afterField) {
        refuseFold();
      }
      decoder.decode(in, out);
      afterField &= out.isEmpty();
    } finally {
      input = Unpooled.EMPTY_BUFFER;
    }
  }

  int count() {
    return count;
  }

  void onField() {
    if (++count > MessageReader.MAX_FIELDS) {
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

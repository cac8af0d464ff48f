package dev.fence4j.proxy.internal.io;

import dev.fence4j.proxy.internal.rules.Scrubber;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Scrubs the frames that a WebSocket's server sends (RFC 6455). It reads their headers, so that the
 * end of a message never waits, and a key is found across fragments.
 */
public final class WebSocketScrubber {
  private static final int FINAL = 0x80;
  private static final int RESERVED = 0x70;
  private static final int CONTROL = 0x08;
  private static final int MASKED = 0x80;
  private static final int TWO_BYTE_LENGTH = 126;
  private static final int EIGHT_BYTE_LENGTH = 127;

  private final Supplier<Scrubber> scrubber;
  private final ScrubbedStream message;

  /** What is left of the current frame's payload, or -1 between frames. */
  private long left = -1;

  private boolean isFinal;
  private boolean inMessage;

  /**
   * The message's opcode until its first frame has gone out, and then 0, which marks a
   * continuation.
   */
  private int opcode;

  public WebSocketScrubber(Supplier<Scrubber> scrubber) {
    this.scrubber = scrubber;
    message = new ScrubbedStream(scrubber);
  }

  /** Takes what it can of {@code in}, and leaves only part of a header or of a control frame. */
  public void relay(ByteBuf in, Consumer<ByteBuf> out) throws Failure {
    while ((left >= 0 || readHeader(in, out)) && (left <= 0 || in.isReadable())) {
      if (left < 0) {
        continue;
      }
      ByteBuf piece = in.readSlice((int) Math.min(left, in.readableBytes()));
      left -= piece.readableBytes();
      ByteBuf ready = message.next(piece, isFinal && left == 0);
      // The length of a fragment that is not the last is unknown until its end has been scanned.
      if (!isFinal && ready.isReadable()) {
        out.accept(dataHeader(0, ready.readableBytes()));
      }
      out.accept(ready);
      left = left == 0 ? -1 : left;
    }
  }

  /** Takes a data frame's header, or a whole control frame. False if more must come. */
  private boolean readHeader(ByteBuf in, Consumer<ByteBuf> out) throws Failure {
    int at = in.readerIndex();
    if (in.readableBytes() < 2) {
      return false;
    }
    int first = in.getUnsignedByte(at);
    int second = in.getUnsignedByte(at + 1);
    int size = second == TWO_BYTE_LENGTH ? 4 : second == EIGHT_BYTE_LENGTH ? 10 : 2;
    boolean isControl = (first & CONTROL) != 0;
    // A masked or compressed payload would hide a key.
    require((first & RESERVED) == 0 && (second & MASKED) == 0 && (!isControl || size == 2));
    if (in.readableBytes() < size + (isControl ? second : 0)) {
      return false;
    }
    long length = size == 2 ? second : size == 4 ? in.getUnsignedShort(at + 2) : in.getLong(at + 2);
    require(length >= 0 && length < 1L << 62);
    in.skipBytes(size);
    if (isControl) {
      out.accept(header(first, length));
      out.accept(new ScrubbedStream(scrubber).next(in.readSlice(second), true));
      return true;
    }
    int code = first & ~FINAL;
    require(inMessage == (code == 0));
    opcode |= code;
    isFinal = (first & FINAL) != 0;
    inMessage = !isFinal;
    left = length;
    if (isFinal) {
      out.accept(dataHeader(FINAL, message.heldBytes() + length));
    }
    return true;
  }

  private static void require(boolean wellFormed) throws Failure {
    if (!wellFormed) {
      throw new Failure(
          Failure.Kind.UNREACHABLE, "it sent a WebSocket frame that cannot be scanned for keys");
    }
  }

  private ByteBuf dataHeader(int flag, long length) {
    ByteBuf header = header(flag | opcode, length);
    opcode = 0;
    return header;
  }

  private static ByteBuf header(int first, long length) {
    ByteBuf header = Unpooled.buffer(10).writeByte(first);
    if (length < TWO_BYTE_LENGTH) {
      return header.writeByte((int) length);
    }
    return length <= 0xffff
        ? header.writeByte(TWO_BYTE_LENGTH).writeShort((int) length)
        : header.writeByte(EIGHT_BYTE_LENGTH).writeLong(length);
  }
}

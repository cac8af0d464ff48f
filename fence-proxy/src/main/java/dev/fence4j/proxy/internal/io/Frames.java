package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;

/**
 * How the launcher's relay and the proxy tell an orderly end from a reset, which neither a Unix
 * socket nor srt's socat can carry.
 *
 * <p>The relay starts with {@link #PREFACE}, and four bytes that number the session's command whose
 * connection this is. From then on each side sends frames: a length of three bytes, the high one
 * first, and that much data. An empty frame stands for a FIN, and a connection that ends without
 * one was reset.
 */
final class Frames {
  /** No HTTP or SOCKS client starts with it. */
  static final byte PREFACE = (byte) 0xfe;

  private static final int HEADER = 3;
  private static final int MAX_LENGTH = (1 << (8 * HEADER)) - 1;

  private final ByteBuffer header = ByteBuffer.allocate(HEADER).limit(0);
  private int toWrite;
  private boolean ending;
  private int headerSeen;
  private int toRead;
  private int numberLeft = Integer.BYTES;
  private long command;

  /** The command that the relay has named, or 0. */
  long command() {
    return command;
  }

  /**
   * Removes the frame headers from {@code bytes}, in place. The first frame's data is not copied.
   *
   * @return whether the last frame has come
   */
  boolean strip(ByteBuf bytes) {
    int start = 0;
    int end = 0;
    boolean last = false;
    for (int at = bytes.readerIndex(); at < bytes.writerIndex() && !last; ) {
      if (numberLeft > 0) {
        command = (command << 8) | bytes.getUnsignedByte(at++);
        numberLeft--;
        continue;
      }
      if (headerSeen < HEADER) {
        toRead = (toRead << 8) | bytes.getUnsignedByte(at++);
        last = ++headerSeen == HEADER && toRead == 0;
        continue;
      }
      int count = Math.min(toRead, bytes.writerIndex() - at);
      if (start == end) {
        start = at;
        end = at;
      } else {
        bytes.setBytes(end, bytes, at, count);
      }
      end += count;
      at += count;
      toRead -= count;
      headerSeen = toRead == 0 ? 0 : HEADER;
    }
    bytes.setIndex(start, end);
    return last;
  }

  /** Writes as much of {@code bytes} as the channel takes. The next call must pass the rest. */
  int write(ByteBuf bytes, GatheringByteChannel channel) throws IOException {
    if (toWrite == 0) {
      startFrame(Math.min(bytes.readableBytes(), MAX_LENGTH));
    }
    ByteBuffer data = bytes.nioBuffer(bytes.readerIndex(), toWrite);
    channel.write(new ByteBuffer[] {header, data});
    int count = toWrite - data.remaining();
    toWrite -= count;
    bytes.skipBytes(count);
    return count;
  }

  /** Sends the last frame; false if it must be called again, once the channel has room. */
  boolean end(GatheringByteChannel channel) throws IOException {
    if (!ending) {
      ending = true;
      startFrame(0);
    }
    channel.write(header);
    return !header.hasRemaining();
  }

  private void startFrame(int length) {
    toWrite = length;
    header.clear().put((byte) (length >> 16)).putShort((short) length).flip();
  }
}

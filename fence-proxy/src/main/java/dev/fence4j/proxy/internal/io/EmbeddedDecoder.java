package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.channel.embedded.EmbeddedChannel;
import dev.fence4j.shaded.netty.handler.codec.ByteToMessageDecoder;
import org.jspecify.annotations.Nullable;

/**
 * Runs one of Netty's decoders on a {@link Wire}'s inbox, one message at a time. What the decoder
 * does not take stays in the inbox, for the next call or for a tunnel.
 */
final class EmbeddedDecoder {
  private final EmbeddedChannel channel;

  EmbeddedDecoder(ByteToMessageDecoder decoder) {
    decoder.setSingleDecode(true);
    // The inbox still holds the unread bytes, so the decoder must not add them again.
    decoder.setCumulator((allocator, unread, in) -> in);
    channel = new EmbeddedChannel(decoder);
  }

  /** The next message, or null if more must come. It throws what the decoder throws. */
  @Nullable Object next(ByteBuf in) {
    if (channel.inboundMessages().isEmpty() && in.isReadable()) {
      // Not writeInbound, which lets the decoder compact the buffer beneath the slices it returned.
      channel.pipeline().fireChannelRead(Unpooled.unreleasableBuffer(in));
      // Makes the decoder let go of the inbox, which the wire will overwrite or drop.
      channel.pipeline().fireChannelRead(Unpooled.EMPTY_BUFFER);
      channel.checkException();
    }
    return channel.readInbound();
  }
}

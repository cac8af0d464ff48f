package dev.fence4j.proxy.internal.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.ByteBufUtil;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FramesTest {
  private final Random random = new Random(1);

  /** Takes a few bytes at a time, or none, as a socket that is nearly full does. */
  private record Trickle(ByteBuf taken, Random random, int most) implements GatheringByteChannel {
    @Override
    public long write(ByteBuffer[] sources, int offset, int length) {
      int room = random.nextInt(most + 1);
      int count = 0;
      for (ByteBuffer source : sources) {
        for (; count < room && source.hasRemaining(); count++) {
          taken.writeByte(source.get());
        }
      }
      return count;
    }

    @Override
    public long write(ByteBuffer[] sources) {
      return write(sources, 0, sources.length);
    }

    @Override
    public int write(ByteBuffer source) {
      return (int) write(new ByteBuffer[] {source});
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 1_000, 100_000})
  void howWritesAndReadsAreCutChangesNothing(int most) throws IOException {
    byte[] data = new byte[most * 50];
    random.nextBytes(data);
    ByteBuf stream = Unpooled.buffer().writeInt(0x80000007);
    Trickle channel = new Trickle(stream, random, most);
    Frames writer = new Frames();
    for (ByteBuf out = Unpooled.wrappedBuffer(data).writerIndex(0);
        out.readerIndex() < data.length; ) {
      out.writerIndex(Math.min(data.length, out.writerIndex() + 1 + random.nextInt(most)));
      writer.write(out, channel);
    }
    while (!writer.end(channel)) {}

    Frames reader = new Frames();
    ByteBuf received = Unpooled.buffer();
    while (stream.isReadable()) {
      int count = Math.min(stream.readableBytes(), 1 + random.nextInt(4 * most));
      ByteBuf read =
          Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(count))
              .clear()
              .writeBytes(stream, count);
      assertThat(reader.strip(read)).isEqualTo(!stream.isReadable());
      received.writeBytes(read);
    }
    assertThat(ByteBufUtil.getBytes(received)).isEqualTo(data);
    assertThat(reader.command()).isEqualTo(0x80000007L);
  }
}

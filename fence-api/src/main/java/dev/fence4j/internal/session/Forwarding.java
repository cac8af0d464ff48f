package dev.fence4j.internal.session;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Carries one connection between a client on the host and a session's server. Each direction ends
 * by itself, and a reset is passed on as a reset, since an end would make cut data look whole.
 */
final class Forwarding {
  /** As in {@code relay.c}. An empty frame stands for an orderly end. */
  private static final int HEADER = 3;

  private static final int BUFFER = 128 << 10;

  private final SocketChannel client;
  private final SocketChannel server;

  /** Whether the server is reached through the launcher, over a Unix socket. */
  private final boolean framed;

  private final AtomicInteger directionsLeft = new AtomicInteger(2);
  private final Runnable onEnd;

  Forwarding(SocketChannel client, SocketChannel server, Runnable onEnd) {
    this.client = client;
    this.server = server;
    this.onEnd = onEnd;
    framed = !server.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY);
  }

  /** Returns when the server has ended its side. */
  void run(Executor threads) {
    try {
      for (SocketChannel tcp : framed ? List.of(client) : List.of(client, server)) {
        tcp.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      threads.execute(() -> carry(this::toServer));
    } catch (IOException | RejectedExecutionException closedMeanwhile) {
      directionsLeft.decrementAndGet();
      reset();
    }
    carry(this::toClient);
  }

  private interface Direction {
    void copy(ByteBuffer buffer) throws IOException;
  }

  private void carry(Direction direction) {
    try {
      direction.copy(ByteBuffer.allocateDirect(BUFFER));
    } catch (IOException | OutOfMemoryError brokenOff) {
      reset();
    } finally {
      if (directionsLeft.decrementAndGet() == 0) {
        close(client, false);
        close(server, false);
        onEnd.run();
      }
    }
  }

  private void toServer(ByteBuffer buffer) throws IOException {
    int start = framed ? HEADER : 0;
    for (int count = 0; count >= 0; ) {
      count = client.read(buffer.clear().position(start));
      if (framed) {
        buffer.put(0, (byte) (Math.max(count, 0) >> 16)).putChar(1, (char) Math.max(count, 0));
      }
      try {
        server.write(buffer.flip());
      } catch (IOException stoppedReading) {
        // Its answer, such as a refusal of an upload, may still be on its way.
        return;
      }
    }
    if (!framed) {
      server.shutdownOutput();
    }
  }

  private void toClient(ByteBuffer buffer) throws IOException {
    if (framed) {
      copyFrames(buffer);
    } else {
      while (server.read(buffer.clear()) >= 0) {
        client.write(buffer.flip());
      }
    }
    client.shutdownOutput();
  }

  /** Passes on the data of all the frames that have come in one call, up to the empty one. */
  private void copyFrames(ByteBuffer buffer) throws IOException {
    List<ByteBuffer> data = new ArrayList<>();
    boolean last = false;
    for (int left = 0; !last; buffer.compact(), data.clear()) {
      if (server.read(buffer) < 0) {
        throw new EOFException();
      }
      for (buffer.flip(); !last && buffer.remaining() >= (left == 0 ? HEADER : 1); ) {
        if (left == 0) {
          left = Byte.toUnsignedInt(buffer.get()) << 16 | buffer.getChar();
          last = left == 0;
        } else {
          int count = Math.min(left, buffer.remaining());
          data.add(buffer.slice(buffer.position(), count));
          buffer.position(buffer.position() + count);
          left -= count;
        }
      }
      while (!data.isEmpty() && data.get(data.size() - 1).hasRemaining()) {
        client.write(data.toArray(ByteBuffer[]::new));
      }
    }
  }

  void reset() {
    close(client, true);
    close(server, true);
  }

  static void close(SocketChannel channel, boolean withReset) {
    try (channel) {
      if (withReset && channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
      }
    } catch (IOException closedAlready) {
      // The other direction was first.
    }
  }
}

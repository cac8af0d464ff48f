package dev.fence4j.kubernetes.internal.link;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Copies between a channel and a socket of the host's. Each call blocks until its direction has
 * ended.
 */
public final class Copiers {
  private static final int BUFFER = 32 << 10;

  private Copiers() {}

  /** Closes the socket at the end. */
  public static void bothWays(SocketChannel socket, Channel channel, Executor threads) {
    CompletableFuture<Void> up = CompletableFuture.runAsync(() -> toPod(socket, channel), threads);
    fromPod(channel, socket);
    up.join();
    close(socket);
  }

  public static void toPod(SocketChannel socket, Channel channel) {
    var unused = channel.unwanted.thenRun(() -> close(socket::shutdownInput));
    try (OutputStream out = channel.out) {
      for (ByteBuffer buffer = ByteBuffer.allocate(BUFFER); socket.read(buffer.clear()) >= 0; ) {
        out.write(buffer.array(), 0, buffer.position());
      }
    } catch (IOException eitherHasClosed) {
      // The other side sees the end, or a broken pipe.
    }
  }

  public static void fromPod(Channel channel, SocketChannel socket) {
    try (InputStream in = channel.in) {
      in.transferTo(writingTo(socket));
    } catch (IOException eitherHasClosed) {
      // The other side sees the end, or a broken pipe.
    }
    close(socket::shutdownOutput);
  }

  /** Unlike the JDK's, this stream can be written while another thread reads the socket. */
  public static OutputStream writingTo(SocketChannel socket) {
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        socket.write(ByteBuffer.wrap(bytes, offset, length));
      }
    };
  }

  /** Closes a socket, or one direction of it. */
  public static void close(Closeable socket) {
    try {
      socket.close();
    } catch (IOException closedAlready) {
      // Nothing is left to do with it.
    }
  }
}

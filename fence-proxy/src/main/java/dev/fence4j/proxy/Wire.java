package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * One socket, with the bytes that came and are not yet taken, and those that it has not yet
 * accepted. It reports every change to one callback, and is used from the loop alone.
 *
 * <p>All sockets read into one buffer, and only what is left over is copied. So an idle connection
 * holds no buffer, and a fast one copies nothing.
 */
final class Wire {
  static final int MAX_READ = 256 * 1024;

  private static final ByteBuf SHARED =
      Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(MAX_READ)));

  /** The bytes that one proxy holds. Many stalled clients get small reads, not the host's heap. */
  static final class Budget {
    static final int LIMIT = 16 * 1024 * 1024;
    static final int SMALL_READ = 4 * 1024;

    private long held;

    long held() {
      return held;
    }

    private int readSize() {
      return held < LIMIT ? MAX_READ : SMALL_READ;
    }
  }

  private final SocketChannel channel;
  private final SelectionKey key;
  private final Budget budget;
  private final int maxHead;
  private final Runnable onChange;
  private ByteBuf inbox = Unpooled.EMPTY_BUFFER;
  private ByteBuf outbox = Unpooled.EMPTY_BUFFER;
  private @Nullable IOException failure;
  private boolean connecting;
  private boolean inputEnded;
  private boolean endingOutput;
  private boolean outputEnded;
  private int interest;
  private int held;
  private long bytesRead;
  private long bytesWritten;

  /** {@code maxHead} is the most that a reader needs to see at once; beyond it, reading pauses. */
  Wire(SocketChannel channel, Budget budget, int maxHead, Runnable onChange) throws IOException {
    this.channel = channel;
    this.budget = budget;
    this.maxHead = maxHead;
    this.onChange = onChange;
    channel.configureBlocking(false);
    // On loopback the handshake is over by now, which saves a turn of the loop.
    connecting = !channel.finishConnect();
    key = Loop.register(channel, this::onReady);
  }

  /** Does what the socket is ready for, and reports. Never call it from the callback. */
  void onReady(int operations) {
    try {
      if (connecting) {
        connecting = !channel.finishConnect();
      } else if ((operations & SelectionKey.OP_READ) != 0) {
        read();
      }
    } catch (IOException e) {
      failure = e;
      connecting = false;
      inputEnded = true;
      abandonOutput();
    }
    try {
      onChange.run();
    } finally {
      // The next read, perhaps for another launch, overwrites the shared buffer.
      if (inbox.isDirect() || !inbox.isReadable()) {
        inbox = append(Unpooled.EMPTY_BUFFER, inbox);
      }
      account();
    }
  }

  private void read() throws IOException {
    int count = SHARED.clear().writeBytes(channel, budget.readSize());
    if (count < 0) {
      inputEnded = true;
    } else {
      bytesRead += count;
      inbox = inbox.isReadable() ? append(inbox, SHARED) : SHARED;
    }
  }

  private static ByteBuf append(ByteBuf kept, ByteBuf more) {
    if (!more.isReadable()) {
      return kept;
    }
    ByteBuf room =
        kept.isReadable() ? kept.discardReadBytes() : Unpooled.buffer(more.readableBytes());
    return room.writeBytes(more);
  }

  /** What has come. Take from it at once: neither it nor a slice outlives the callback. */
  ByteBuf inbox() {
    return inbox;
  }

  /** Takes all of {@code bytes}. They are dropped if the peer no longer listens. */
  void send(ByteBuf bytes) {
    // Bytes that lie in the shared buffer go out without a copy; small pieces are gathered.
    if (bytes.isDirect() && isFlushed()) {
      write(bytes);
    }
    if (outputEnded) {
      bytes.skipBytes(bytes.readableBytes());
    }
    outbox = append(outbox, bytes);
  }

  /** Sends text of one byte per character. */
  void send(String text) {
    send(Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1)));
  }

  /** Sends a FIN after the last byte. */
  void endOutput() {
    endingOutput = true;
  }

  /** Writes what the socket will take; true if that left nothing waiting where something was. */
  boolean flush() {
    boolean waiting = !isFlushed();
    write(outbox);
    if (!isFlushed()) {
      return false;
    }
    outbox = Unpooled.EMPTY_BUFFER;
    if (endingOutput && !outputEnded) {
      outputEnded = true;
      try {
        channel.shutdownOutput();
      } catch (IOException peerIsGone) {
        abandonOutput();
      }
    }
    return waiting;
  }

  private void write(ByteBuf bytes) {
    if (bytes.isReadable() && !outputEnded) {
      try {
        bytesWritten += bytes.readBytes(channel, bytes.readableBytes());
      } catch (IOException peerIsGone) {
        // Reading goes on: a server may have answered before it closed.
        abandonOutput();
      }
    }
  }

  private void abandonOutput() {
    outputEnded = true;
    outbox = Unpooled.EMPTY_BUFFER;
  }

  /** Says what to wait for. Back-pressure is here: nothing is read while its sink is behind. */
  void await(boolean sinkIsReady) {
    // The slack lets a parser see the line end that follows a head of the largest size.
    boolean read = sinkIsReady && !inputEnded && inbox.readableBytes() <= maxHead + 2;
    int wanted =
        connecting
            ? SelectionKey.OP_CONNECT
            : (read ? SelectionKey.OP_READ : 0) | (isFlushed() ? 0 : SelectionKey.OP_WRITE);
    if (wanted != interest) {
      interest = wanted;
      key.interestOps(wanted);
    }
    if (!inbox.isReadable()) {
      inbox = Unpooled.EMPTY_BUFFER;
    }
    account();
  }

  private void account() {
    int now = (inbox.isDirect() ? 0 : inbox.capacity()) + outbox.capacity();
    budget.held += now - held;
    held = now;
  }

  boolean isConnecting() {
    return connecting;
  }

  /** Why connecting or reading failed, if it did. */
  @Nullable IOException failure() {
    return failure;
  }

  /** Whether the inbox holds all that will ever come. */
  boolean isInputEnded() {
    return inputEnded;
  }

  boolean isExhausted() {
    return inputEnded && !inbox.isReadable();
  }

  boolean isOutputEnded() {
    return outputEnded;
  }

  boolean isFlushed() {
    return !outbox.isReadable();
  }

  long bytesRead() {
    return bytesRead;
  }

  long bytesWritten() {
    return bytesWritten;
  }

  void close() {
    Sockets.close(channel);
    inbox = Unpooled.EMPTY_BUFFER;
    abandonOutput();
    account();
  }
}

package dev.fence4j.proxy.internal.io;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One socket, with an inbox of bytes that were read but not yet used, and an outbox of bytes still
 * to write. It reports every change to one callback, and is used only on the loop.
 *
 * <p>All sockets read into one buffer, and only what is left over is copied. So an idle connection
 * holds no buffer, and a fast one copies nothing.
 *
 * <p>It is not one of Netty's channels, because Netty 4.2's NIO channel for Unix sockets ignores
 * {@code ALLOW_HALF_CLOSURE} and loses a reply that follows a half-close.
 */
final class Wire {
  private static final ByteBuf SHARED =
      Unpooled.unreleasableBuffer(
          Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(Budget.MAX_READ)));

  private final SocketChannel channel;
  private final SelectionKey key;
  private final Budget budget;
  private final int maxHead;
  private final Runnable onChange;
  private ByteBuf inbox = Unpooled.EMPTY_BUFFER;
  private ByteBuf outbox = Unpooled.EMPTY_BUFFER;
  private @Nullable IOException failure;
  private @Nullable Frames frames;
  private @Nullable TlsLayer tls;
  private boolean mayBeRelay;
  private boolean resetsOnClose;
  private boolean connecting;
  private boolean socketEnded;
  private boolean inputEnded;
  private boolean tlsEnded;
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

  /** Connects or reads if it can, then runs the callback. Never call it from the callback. */
  void onReady(int operations) {
    try {
      if (connecting) {
        connecting = !channel.finishConnect();
      } else if ((operations & SelectionKey.OP_READ) != 0) {
        read();
      } else {
        receive(Unpooled.EMPTY_BUFFER);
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
      if (frames != null) {
        throw new EOFException("the relay's client reset the connection");
      }
      socketEnded = true;
    }
    if (mayBeRelay && bytesRead == 0 && count > 0 && SHARED.getByte(0) == Frames.PREFACE) {
      frames = new Frames();
      SHARED.skipBytes(1);
    }
    bytesRead += Math.max(count, 0);
    if (frames != null) {
      socketEnded = frames.strip(SHARED);
    }
    receive(SHARED);
  }

  private void receive(ByteBuf bytes) {
    try {
      ByteBuf plain = tls == null ? bytes : tls.decrypt(bytes, this::sendRaw);
      inbox = inbox.isReadable() ? append(inbox, plain) : plain;
      inputEnded |=
          tls == null ? socketEnded : tls.isInputClosed() || (socketEnded && !tls.isBusy());
    } catch (SSLException e) {
      failTls(e);
    }
  }

  /** From now on the socket carries TLS, starting with what the inbox holds. */
  void startTls(SSLEngine engine, Executor workers) {
    tls =
        new TlsLayer(
            engine,
            workers,
            () -> {
              if (channel.isOpen()) {
                onReady(0);
              }
            });
    ByteBuf early = inbox;
    inbox = Unpooled.EMPTY_BUFFER;
    inputEnded = failure != null;
    try {
      tls.begin();
      receive(early);
    } catch (SSLException e) {
      failTls(e);
    }
  }

  private void failTls(SSLException error) {
    failure = error;
    inputEnded = true;
    endingOutput = true;
    tlsEnded = true;
    requireNonNull(tls).abandon();
    tls.endOutput(this::sendRaw);
  }

  boolean hasTls() {
    return tls != null;
  }

  boolean isShakingHands() {
    return tls != null && !tls.isEstablished();
  }

  /** Copies {@code more} to the end of {@code kept}, or to a new buffer if that is empty. */
  static ByteBuf append(ByteBuf kept, ByteBuf more) {
    if (!more.isReadable()) {
      return kept;
    }
    ByteBuf room =
        kept.isReadable() ? kept.discardReadBytes() : Unpooled.buffer(more.readableBytes());
    return room.writeBytes(more);
  }

  /** The unused input. Neither it nor a slice of it is valid after the callback returns. */
  ByteBuf inbox() {
    return inbox;
  }

  /** Takes all of {@code bytes}. They are dropped if the peer no longer listens. */
  void send(ByteBuf bytes) {
    if (tls == null) {
      sendRaw(bytes);
    } else if (outputEnded || tlsEnded || failure != null) {
      bytes.skipBytes(bytes.readableBytes());
    } else {
      try {
        tls.send(bytes, this::sendRaw);
      } catch (SSLException e) {
        bytes.skipBytes(bytes.readableBytes());
        failTls(e);
      }
    }
  }

  private void sendRaw(ByteBuf bytes) {
    // Bytes that lie in the shared buffer go out without a copy; small pieces are gathered.
    if ((bytes.isDirect() || tls != null) && !outbox.isReadable()) {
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

  /** The session's command that a relay has named as its client, or 0. */
  long relayedCommand() {
    return frames == null ? 0 : frames.command();
  }

  /** Lets the peer speak in {@link Frames}. For a client, before its first byte. */
  void acceptRelay() {
    mayBeRelay = true;
  }

  /**
   * From now on, the peer sees a reset if the socket closes before {@link #endOutput} has taken
   * effect, even by the JVM's exit. Use it where an orderly end would make cut-off data look
   * complete.
   */
  void resetUnlessEnded() {
    // Frames signal a reset by themselves, and a plain Unix socket cannot signal one.
    if (frames == null && channel.supportedOptions().contains(SO_LINGER)) {
      resetsOnClose = true;
      try {
        channel.setOption(SO_LINGER, 0);
      } catch (IOException peerIsGone) {
        // The next read or write says so.
      }
    }
  }

  /** Writes what the socket will take; true if it was not flushed before and is now. */
  boolean flush() {
    boolean waiting = !isFlushed();
    if (tls != null) {
      encrypt(tls);
    }
    write(outbox);
    if (!outbox.isReadable()) {
      outbox = Unpooled.EMPTY_BUFFER;
      if (isReadyToEnd()) {
        writeEnd();
      }
    }
    return waiting && isFlushed();
  }

  private void encrypt(TlsLayer layer) {
    try {
      layer.encrypt(this::sendRaw);
    } catch (SSLException e) {
      failTls(e);
    }
    if (outputEnded || (inputEnded && layer.hasUnsent())) {
      // The handshake that this text waits for can no longer end.
      layer.dropUnsent();
    }
    if (endingOutput && !tlsEnded && !layer.hasUnsent() && !layer.isBusy()) {
      tlsEnded = true;
      layer.endOutput(this::sendRaw);
    }
  }

  private boolean isReadyToEnd() {
    return endingOutput && !outputEnded && (tls == null || tlsEnded);
  }

  private void writeEnd() {
    try {
      if (frames != null) {
        outputEnded = frames.end(channel);
        return;
      }
      if (resetsOnClose) {
        channel.setOption(SO_LINGER, -1);
      }
      channel.shutdownOutput();
      outputEnded = true;
    } catch (IOException peerIsGone) {
      abandonOutput();
    }
  }

  private void write(ByteBuf bytes) {
    if (bytes.isReadable() && !outputEnded) {
      try {
        bytesWritten +=
            frames == null
                ? bytes.readBytes(channel, bytes.readableBytes())
                : frames.write(bytes, channel);
      } catch (IOException e) {
        if (frames == null && metReset(e, bytes)) {
          failure = e;
        }
        // Reading goes on: a server may have answered before it closed.
        abandonOutput();
      }
    }
  }

  /**
   * Whether a write failed because of a reset, rather than because the peer had closed normally.
   * Linux reports a reset once, so reading would now find what looks like an orderly end. Java
   * gives no error number and the text is translated, but only a reset's text differs from that of
   * the next write's error.
   */
  private boolean metReset(IOException error, ByteBuf bytes) {
    try {
      channel.write(bytes.nioBuffer());
      return true;
    } catch (IOException brokenPipe) {
      return !Objects.equals(error.getMessage(), brokenPipe.getMessage());
    }
  }

  private void abandonOutput() {
    outputEnded = true;
    outbox = Unpooled.EMPTY_BUFFER;
  }

  /**
   * Sets what the selector waits for. It reads nothing while the other socket is behind: that is
   * the back-pressure.
   */
  void await(boolean sinkIsReady) {
    // The slack lets a parser see the line end that follows a head of the largest size.
    boolean read =
        sinkIsReady
            && !inputEnded
            && inbox.readableBytes() <= maxHead + 2
            && (tls == null || !tls.isBusy());
    boolean write = outbox.isReadable() || isReadyToEnd();
    int wanted =
        connecting
            ? SelectionKey.OP_CONNECT
            : (read ? SelectionKey.OP_READ : 0) | (write ? SelectionKey.OP_WRITE : 0);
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
    int now =
        (inbox.isDirect() ? 0 : inbox.capacity())
            + outbox.capacity()
            + (tls == null ? 0 : tls.heldBytes());
    budget.addBuffered(now - held);
    held = now;
  }

  boolean isConnecting() {
    return connecting;
  }

  /** Why connecting failed or the connection was reset, if so. Input may still be waiting. */
  @Nullable IOException failure() {
    return failure;
  }

  /** Whether the inbox holds all that will ever come. */
  boolean isInputEnded() {
    return inputEnded;
  }

  /** Whether the input has ended with a reset or another error. */
  boolean isReset() {
    return inputEnded && failure != null;
  }

  boolean isExhausted() {
    return inputEnded && !inbox.isReadable();
  }

  boolean isOutputEnded() {
    return outputEnded;
  }

  /** Whether the kernel has all the output, including the FIN if one was asked for. */
  boolean isFlushed() {
    return !outbox.isReadable()
        && (outputEnded || !endingOutput)
        && (tls == null || !tls.hasUnsent());
  }

  long bytesRead() {
    return bytesRead;
  }

  long bytesWritten() {
    return bytesWritten;
  }

  void close() {
    Sockets.close(channel);
    if (tls != null) {
      tls.abandon();
    }
    inbox = Unpooled.EMPTY_BUFFER;
    abandonOutput();
    account();
  }
}

package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/**
 * TLS between a {@link Wire}'s socket and its readers and writers. Used only on the loop, but for
 * the handshake's slow steps, which would hold up every other connection.
 */
final class TlsLayer {
  /** About what an engine and its session take. */
  private static final int ENGINE_BYTES = 48 * 1024;

  private static final int FULL_RECORD = 16 * 1024;

  /** All connections write their records here. A socket copies what it cannot take at once. */
  private static final ByteBuf RECORDS = Unpooled.wrappedBuffer(new byte[Budget.MAX_READ]);

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private final SSLEngine engine;
  private final Executor workers;
  private final Runnable onProgress;

  /** Part of a record, or what came while a worker had the engine. */
  private ByteBuf unread = Unpooled.EMPTY_BUFFER;

  private ByteBuf unsent = Unpooled.EMPTY_BUFFER;
  private boolean isBusy;
  private boolean isEstablished;
  private boolean isInputClosed;
  private boolean hasFailed;

  /** {@code onProgress} runs on the loop once a slow step is done. */
  TlsLayer(SSLEngine engine, Executor workers, Runnable onProgress) {
    this.engine = engine;
    this.workers = workers;
    this.onProgress = onProgress;
  }

  /**
   * Takes all of these bytes from the socket. Returns the plain text of the whole records so far.
   */
  ByteBuf decrypt(ByteBuf records, Consumer<ByteBuf> socket) throws SSLException {
    unread = Wire.append(unread, records);
    ByteBuf plain = Unpooled.EMPTY_BUFFER;
    while (shakeHands(socket) && unread.isReadable() && !isInputClosed) {
      if (plain.capacity() == 0) {
        // Plain text is never longer than its records.
        plain = Unpooled.buffer(unread.readableBytes());
      }
      SSLEngineResult result = engine.unwrap(unread.nioBuffer(), room(plain));
      unread.skipBytes(result.bytesConsumed());
      plain.writerIndex(plain.writerIndex() + result.bytesProduced());
      note(result);
      if (result.getStatus() == Status.BUFFER_OVERFLOW) {
        plain.ensureWritable(
            plain.writableBytes() + engine.getSession().getApplicationBufferSize());
      } else if (result.getStatus() == Status.BUFFER_UNDERFLOW) {
        break;
      }
      isInputClosed = result.getStatus() == Status.CLOSED;
    }
    unread = Wire.append(Unpooled.EMPTY_BUFFER, isInputClosed ? Unpooled.EMPTY_BUFFER : unread);
    return plain;
  }

  /**
   * Takes all of these bytes. Small pieces wait for {@link #encrypt}, so that they share a record.
   */
  void send(ByteBuf plain, Consumer<ByteBuf> socket) throws SSLException {
    if (plain.readableBytes() >= FULL_RECORD) {
      encrypt(socket);
      if (!hasUnsent()) {
        encrypt(plain, socket);
      }
    }
    unsent = Wire.append(unsent, plain);
  }

  /** Gives the socket the records of all that waits, if the handshake is over. */
  void encrypt(Consumer<ByteBuf> socket) throws SSLException {
    encrypt(unsent, socket);
    unsent = hasUnsent() ? unsent : Unpooled.EMPTY_BUFFER;
  }

  private void encrypt(ByteBuf plain, Consumer<ByteBuf> socket) throws SSLException {
    while (shakeHands(socket) && isEstablished && plain.isReadable()) {
      RECORDS.clear();
      SSLEngineResult result;
      do {
        result = engine.wrap(plain.nioBuffer(), room(RECORDS));
        plain.skipBytes(result.bytesConsumed());
        RECORDS.writerIndex(RECORDS.writerIndex() + result.bytesProduced());
      } while (plain.isReadable() && result.bytesProduced() > 0);
      if (result.getStatus() == Status.CLOSED) {
        // Before version 1.3, a peer that ends its output also ends ours.
        plain.skipBytes(plain.readableBytes());
      }
      if (!RECORDS.isReadable()) {
        return;
      }
      socket.accept(RECORDS);
    }
  }

  /** Does what the handshake needs of this side. False while the engine cannot be used. */
  private boolean shakeHands(Consumer<ByteBuf> socket) throws SSLException {
    while (!isBusy && !hasFailed) {
      HandshakeStatus status = engine.getHandshakeStatus();
      if (status == HandshakeStatus.NEED_TASK) {
        isBusy = true;
        workers.execute(this::runTasks);
      } else if (status != HandshakeStatus.NEED_WRAP || !wrapNothing(socket)) {
        return true;
      }
    }
    return false;
  }

  /** Runs on a worker. The engine keeps a task's error for its next call. */
  private void runTasks() {
    try {
      for (Runnable task = engine.getDelegatedTask();
          task != null;
          task = engine.getDelegatedTask()) {
        task.run();
      }
    } finally {
      Loop.execute(
          () -> {
            isBusy = false;
            onProgress.run();
          });
    }
  }

  private boolean wrapNothing(Consumer<ByteBuf> socket) throws SSLException {
    ByteBuf record = RECORDS.clear();
    SSLEngineResult result = engine.wrap(NOTHING, room(record));
    note(result);
    socket.accept(record.writerIndex(result.bytesProduced()));
    return result.bytesProduced() > 0;
  }

  private void note(SSLEngineResult result) {
    isEstablished |= result.getHandshakeStatus() == HandshakeStatus.FINISHED;
  }

  private static ByteBuffer room(ByteBuf buffer) {
    return buffer.nioBuffer(buffer.writerIndex(), buffer.writableBytes());
  }

  /** Starts the handshake, which on a client sends its first message at the next call. */
  void begin() throws SSLException {
    engine.beginHandshake();
  }

  /** Tells the peer that nothing more comes. After an error, that is the alert which says why. */
  void endOutput(Consumer<ByteBuf> socket) {
    try {
      engine.closeOutbound();
      while (wrapNothing(socket)) {
        // An alert may follow a message that was still queued.
      }
    } catch (SSLException e) {
      // The end of the connection says the rest.
    }
  }

  /** After an error: drops what waits, and takes nothing more. */
  void abandon() {
    hasFailed = true;
    unread = Unpooled.EMPTY_BUFFER;
    unsent = Unpooled.EMPTY_BUFFER;
  }

  void dropUnsent() {
    unsent = Unpooled.EMPTY_BUFFER;
  }

  boolean isEstablished() {
    return isEstablished;
  }

  boolean isBusy() {
    return isBusy;
  }

  boolean isInputClosed() {
    return isInputClosed;
  }

  boolean hasUnsent() {
    return unsent.isReadable();
  }

  int heldBytes() {
    return hasFailed ? 0 : ENGINE_BYTES + unread.capacity() + unsent.capacity();
  }
}

package dev.fence4j.kubernetes.internal.cluster;

import dev.fence4j.kubernetes.internal.link.Link;
import dev.fence4j.kubernetes.internal.link.Tail;
import io.fabric8.kubernetes.client.http.WebSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * The streams of one {@code exec} call, on fabric8's bare WebSocket. Its own {@code exec} loses
 * data with the JDK's client, which takes one message at a time and queues none.
 */
final class ExecStream implements Link.Transport, WebSocket.Listener {
  /** A message's first byte says which stream it belongs to. */
  private static final byte STDIN = 0;

  private static final byte STDOUT = 1;
  private static final int NORMAL_CLOSURE = 1000;
  private static final long PAUSE_NANOS = 20_000;
  private static final long LONGEST_PAUSE_NANOS = 2_000_000;

  private final Link link;
  private final Tail errors = new Tail();
  private final CompletableFuture<WebSocket> socket = new CompletableFuture<>();
  private volatile boolean isClosed;

  ExecStream(Link link) {
    this.link = link;
  }

  @Override
  public void onOpen(WebSocket opened) {
    socket.complete(opened);
  }

  @Override
  public void onMessage(WebSocket from, ByteBuffer message) {
    if (message.hasRemaining() && message.get() == STDOUT) {
      link.receive(message);
    } else {
      errors.add(message);
    }
    from.request();
  }

  @Override
  public void onClose(WebSocket from, int code, String reason) {
    // The call's status comes last, as JSON, and says nothing that the launcher has not.
    String said = errors.toString().replaceFirst("(?s)\\{\"(metadata|kind)\".*", "").strip();
    end(said.isEmpty() ? "the stream was closed" : said);
  }

  @Override
  public void onError(WebSocket from, Throwable error) {
    end(error.toString());
  }

  /** A stream that was given up before it opened is not the link's. */
  private void end(String reason) {
    if (!isClosed && socket.isDone()) {
      link.end(reason);
    }
  }

  @Override
  public void send(ByteBuffer bytes) throws IOException {
    WebSocket open = socket.join();
    for (long pause = PAUSE_NANOS;
        open.queueSize() > 0 && !link.ended.isDone();
        pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
      LockSupport.parkNanos(pause);
    }
    if (link.ended.isDone()
        || !open.send(ByteBuffer.allocate(1 + bytes.remaining()).put(STDIN).put(bytes).flip())) {
      throw new IOException("the stream was closed");
    }
  }

  @Override
  public void close() {
    isClosed = true;
    var unused = socket.thenAccept(open -> open.sendClose(NORMAL_CLOSURE, ""));
  }
}

package dev.fence4j.proxy;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One client: runs its current {@link Stage} after every change, and owns its sockets and timer.
 */
final class Connection {
  private final Server server;
  private final Wire client;
  private final Optional<String> program;
  private Stage stage;
  private @Nullable Origin origin;
  private @Nullable Access access;
  private Loop.@Nullable Timer timer;
  private int parsed;
  private int heads;
  private boolean timedOut;
  private boolean socks;
  private boolean closed;

  Connection(Server server, SocketChannel channel, Optional<String> program) throws IOException {
    this.server = server;
    this.program = program;
    client = new Wire(channel, server.budget(), RequestReader.MAX_HEAD, this::advance);
    client.acceptRelay();
    stage = new HttpGreeting(this, /* first= */ true);
  }

  void start() {
    // The request has usually arrived by now.
    client.onReady(SelectionKey.OP_READ);
  }

  void advance() {
    try {
      while (!closed && (step() || flush())) {
        // Either may have made further progress possible.
      }
      if (!closed) {
        client.await(origin == null || origin.wire().isFlushed());
        if (origin != null) {
          origin.wire().await(client.isFlushed());
        }
      }
    } catch (RuntimeException | Error e) {
      close();
      Loop.warn("Closed a connection after an internal error", e);
    }
  }

  private boolean step() {
    if (client.failure() != null && !client.inbox().isReadable() && !(stage instanceof Tunnel)) {
      close();
      return false;
    }
    Stage next;
    try {
      next = stage.advance();
      if (next == stage && !closed && !hasRoomForHeads()) {
        next = stage.fail(new Failure(Failure.Kind.OVERLOADED, Server.NO_MEMORY));
      }
    } catch (Failure failure) {
      next = answer(failure);
    }
    if (next == stage) {
      return false;
    }
    stage.leave();
    stage = next;
    return true;
  }

  /** Counts what it has parsed; false if that and what waits to be have grown too far. */
  private boolean hasRoomForHeads() {
    Request request = access == null ? null : access.plainHttp();
    setParsed(stage.parsedBytes() + (request == null ? 0 : request.body().parsedBytes()));
    int before = heads;
    heads =
        parsed
            + client.inbox().readableBytes()
            + (origin == null ? 0 : origin.wire().inbox().readableBytes());
    return heads <= Math.max(before, Budget.SMALL_HEADS) || !server.budget().isOverdrawn();
  }

  private void setParsed(int bytes) {
    server.budget().addParsed(bytes - parsed);
    parsed = bytes;
  }

  private boolean flush() {
    if (closed) {
      return false;
    }
    boolean toOrigin = origin != null && origin.wire().flush();
    return client.flush() || toOrigin;
  }

  private Stage answer(Failure failure) {
    Endpoint target = access == null ? null : access.target();
    // Before the reply, so that a host has the event by the time its child reacts.
    report(failure);
    client.send(socks ? SocksGreeting.reply(failure.socksReply()) : failure.httpReply(target));
    return new Closing(this);
  }

  Server server() {
    return server;
  }

  Wire client() {
    return client;
  }

  void speakSocks() {
    socks = true;
  }

  /** Takes a well-formed request, which from here on ends in exactly one event. */
  Stage begin(Access request) throws Failure {
    access = request;
    clearDeadline();
    String noRoom = server.whyTurnedAway(this);
    if (noRoom != null) {
      throw request.overloaded(noRoom);
    }
    return new Judging(this, request);
  }

  /** Starts to carry a request over the connection that was made for it. */
  Stage carry(Access request, Origin to) {
    origin = to;
    clearDeadline();
    if (request.plainHttp() != null) {
      return new Exchange(this, request, to, /* reused= */ false);
    }
    request.meter(to.wire());
    client.send(socks ? SocksGreeting.reply(0) : "HTTP/1.1 200 Connection established\r\n\r\n");
    return new Tunnel(this, to.wire());
  }

  /** Delivers the current request's event, if it has not been. */
  void report(@Nullable Failure failure) {
    Access finished = access;
    access = null;
    if (finished != null) {
      Event.Builder event = finished.toEvent(failure);
      program.ifPresent(event::program);
      server.report(event.build());
    }
  }

  @Nullable Origin origin() {
    return origin;
  }

  /** Closes the outgoing connection, and takes {@code next} in its place. */
  void replaceOrigin(@Nullable Origin next) {
    if (origin != null) {
      origin.wire().close();
    }
    origin = next;
  }

  /** Starts the timer afresh. */
  void setDeadline(long nanos) {
    clearDeadline();
    timer =
        Loop.after(
            nanos,
            () -> {
              timedOut = true;
              advance();
            });
  }

  /** Starts the timer unless it runs already. */
  void ensureDeadline(long nanos) {
    if (timer == null) {
      setDeadline(nanos);
    }
  }

  void clearDeadline() {
    if (timer != null) {
      timer.cancel();
    }
    timer = null;
    timedOut = false;
  }

  boolean isPastDeadline() {
    return timedOut;
  }

  void close() {
    if (!closed) {
      closed = true;
      stage.leave();
      clearDeadline();
      server.forget(this);
      setParsed(0);
      replaceOrigin(null);
      client.close();
      report(null);
    }
  }
}

package dev.fence4j.proxy.internal.io;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.proxy.internal.rules.Ruling;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client: runs its current {@link Stage} after each change, and owns its sockets and timer. */
final class Connection {
  private static final String NO_MEMORY = "the proxy has used its share of the host's memory";
  private static final long LINGER_NANOS = SECONDS.toNanos(2);

  private final ProxyContext context;
  private final Wire client;
  private final Caller identified;
  private final @Nullable String noRoom;
  private final Function<Connection, Stage> firstStage;
  private final Consumer<Connection> onClose;
  private Stage stage;
  private @Nullable Origin origin;
  private @Nullable AccessRecord access;
  private Loop.@Nullable Timer timer;
  private @Nullable Endpoint tunnel;
  private int parsed;
  private int heads;
  private boolean timedOut;
  private boolean socks;
  private boolean redirected;
  private boolean hadRequest;
  private boolean closed;

  /** {@code noRoom} is null unless the client is only to be told why the proxy is full. */
  Connection(
      ProxyContext context,
      SocketChannel channel,
      @Nullable String noRoom,
      Function<Connection, Stage> firstStage,
      Consumer<Connection> onClose)
      throws IOException {
    this.context = context;
    this.noRoom = noRoom;
    this.firstStage = firstStage;
    this.onClose = onClose;
    identified = context.request().callers().apply(channel.getRemoteAddress());
    client = new Wire(channel, context.budget(), RequestReader.MAX_HEAD, this::advance);
    client.acceptRelay();
    stage = firstStage.apply(this);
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
    if (client.failure() != null && !client.inbox().isReadable() && !stage.handlesReset()) {
      close();
      return false;
    }
    Stage next;
    try {
      next = stage.advance();
      if (next == stage && !closed && !hasRoomForHeads()) {
        next = stage.fail(new Failure(Failure.Kind.OVERLOADED, NO_MEMORY));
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

  /** Updates the budget. Returns false if the heads, parsed or not, have outgrown it. */
  private boolean hasRoomForHeads() {
    Request request = access == null ? null : access.plainHttp();
    setParsed(stage.parsedBytes() + (request == null ? 0 : request.body().parsedBytes()));
    int before = heads;
    heads =
        parsed
            + client.inbox().readableBytes()
            + (origin == null ? 0 : origin.wire().inbox().readableBytes());
    return heads <= Math.max(before, Budget.SMALL_HEADS) || !context.budget().isExceeded();
  }

  private void setParsed(int bytes) {
    context.budget().addParsed(bytes - parsed);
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
    // curl takes any response for success, and with the network closed it must fail.
    boolean hangsUp =
        context.request().onlyNamesHosts() && access != null && access.plainHttp() != null;
    // Before the reply, so that a host has the event by the time its child reacts.
    report(failure);
    if (!hangsUp) {
      client.send(socks ? failure.socksReply() : failure.httpReply(target));
    }
    return closing();
  }

  /** The stage that waits for the client's next request. */
  Stage nextRequest() {
    return firstStage.apply(this);
  }

  /**
   * The stage that ends the connection after its last reply. For a while it reads and drops what
   * the client still sends: closing with unread bytes would reset the connection and could lose the
   * reply.
   */
  Stage closing() {
    client.endOutput();
    return closing(() -> client.isInputEnded() || timedOut);
  }

  /** As {@link #closing()}, but with no FIN, so that {@link Wire#resetUnlessEnded} takes effect. */
  Stage aborting() {
    return closing(() -> true);
  }

  private Stage closing(BooleanSupplier mayClose) {
    report(null);
    clearDeadline();
    replaceOrigin(null);
    return () -> {
      client.inbox().skipBytes(client.inbox().readableBytes());
      if (client.isFlushed() && mayClose.getAsBoolean()) {
        close();
      } else if (client.isFlushed()) {
        ensureDeadline(LINGER_NANOS);
      }
      return stage;
    };
  }

  /**
   * The caller that the backend identified, or else the one that the relay named. The backend's
   * comes first because, where there is no relay, a client could send a relay's preface itself.
   */
  Caller caller() {
    // Not equals(Caller.UNKNOWN): on JDK 17 a record's equals keeps its class loader loaded.
    boolean isRelayed =
        identified.program().isEmpty()
            && identified.command() == 0
            && context.request().session().isPresent();
    return isRelayed ? new Caller(Optional.empty(), client.relayedCommand()) : identified;
  }

  /** Resets the connection if a rule now denies its host. A request that waits is judged again. */
  void applyNewRules() {
    Origin open = origin;
    Optional<Ruling> deny =
        open == null ? Optional.empty() : context.filter().denial(open.target(), open.address());
    if (deny.isEmpty()) {
      advance();
    } else if (access == null) {
      replaceOrigin(null);
    } else {
      client.resetUnlessEnded();
      report(new Failure(Failure.Kind.DENIED, "closed by " + deny.get().rule()));
      close();
    }
  }

  ProxyContext context() {
    return context;
  }

  Wire client() {
    return client;
  }

  boolean hadRequest() {
    return hadRequest;
  }

  void speakSocks() {
    socks = true;
  }

  /** For a client that believes it has reached an origin, and so expects no answer from a proxy. */
  void speakAsOrigin() {
    redirected = true;
  }

  /** From now on, what the client sends is read as requests to this origin. */
  void readTunnel(Endpoint target) {
    tunnel = target;
    socks = false;
  }

  /** The target of {@link #readTunnel}, if that was called. */
  @Nullable Endpoint tunnel() {
    return tunnel;
  }

  /** Whether there is an outgoing connection that could carry a request. */
  boolean hasLiveOrigin() {
    return origin != null && !origin.wire().isInputEnded() && !origin.wire().inbox().isReadable();
  }

  /** Starts TLS with the origin if the client uses it, so that nothing goes on less protected. */
  void secureOrigin() {
    if (origin != null && client.hasTls()) {
      origin.wire().startTls(context.tls().forOrigin(origin.target()), context.lookups());
    }
  }

  /** Takes a well-formed request, which from here on ends in exactly one event. */
  void begin(AccessRecord request) throws Failure {
    access = request;
    hadRequest = true;
    clearDeadline();
    if (noRoom != null) {
      throw request.overloaded(noRoom);
    }
  }

  /** Tells the client that its tunnel is open. */
  void confirmTunnel() {
    if (!redirected) {
      client.send(socks ? Failure.socksReply(0) : "HTTP/1.1 200 Connection established\r\n\r\n");
    }
  }

  /** Delivers the current request's event, if it has not been. */
  void report(@Nullable Failure failure) {
    AccessRecord finished = access;
    access = null;
    if (finished != null) {
      deliver(finished.toEvent(failure));
    }
  }

  void deliver(Event.Builder event) {
    caller().addTo(event, context.request().launchId().orElse(""));
    try {
      context.request().listener().accept(event.build());
    } catch (RuntimeException | Error e) {
      // The loop is shared, so a bug in one host's listener must not stop other proxies.
      Loop.warn("The event listener failed", e);
    }
  }

  @Nullable Origin origin() {
    return origin;
  }

  /** Sets the outgoing connection, and closes the old one unless it is the same socket. */
  void replaceOrigin(@Nullable Origin next) {
    if (origin != null && (next == null || !next.wire().equals(origin.wire()))) {
      origin.wire().close();
    }
    origin = next;
  }

  /** Restarts the timer. */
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
      onClose.accept(this);
      setParsed(0);
      replaceOrigin(null);
      client.close();
      report(null);
    }
  }
}

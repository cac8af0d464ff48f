package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.util.Log;
import dev.fence4j.proxy.internal.rules.HostFilter.Candidate;
import dev.fence4j.proxy.internal.rules.Upstream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Tries each allowed address in turn, until one answers or the time is up. */
final class Connecting implements Stage {
  /** With many addresses, an equal share of the time would be too short for any of them. */
  private static final int MAX_SHARES = 4;

  private final Connection connection;
  private final AccessRecord access;
  private final @Nullable Upstream upstream;
  private final Queue<Candidate> untried;
  private final long deadline;
  private Failure.Kind lastError = Failure.Kind.TIMED_OUT;
  private boolean timedOut;

  Connecting(
      Connection connection,
      AccessRecord access,
      @Nullable Upstream upstream,
      List<Candidate> candidates,
      long deadline) {
    this.connection = connection;
    this.access = access;
    this.upstream = upstream;
    this.untried = new ArrayDeque<>(candidates);
    this.deadline = deadline;
  }

  @Override
  public Stage advance() throws Failure {
    while (true) {
      Origin attempt = connection.origin();
      long left = deadline - System.nanoTime();
      if (attempt == null) {
        if (untried.isEmpty() || left <= 0) {
          throw failure();
        }
        dial(untried.remove());
        continue;
      }
      IOException error = attempt.wire().failure();
      if (error != null) {
        note(error);
      } else if (!attempt.wire().isConnecting()) {
        return connected(attempt, left);
      } else if (connection.isPastDeadline()) {
        lastError = Failure.Kind.TIMED_OUT;
        timedOut = true;
      } else {
        connection.ensureDeadline(left / Math.min(untried.size() + 1, MAX_SHARES));
        return this;
      }
      connection.replaceOrigin(null);
    }
  }

  private void dial(Candidate candidate) throws Failure {
    ProxyContext context = connection.context();
    Optional<InetAddress> address =
        upstream == null ? Optional.of(candidate.address()) : Optional.empty();
    // A session may have denied the host while its name was being resolved.
    access.apply(context.filter().denial(access.target(), address).orElse(access.ruling()));
    int port = (upstream == null ? access.target() : upstream.endpoint()).port();
    connection.clearDeadline();
    SocketChannel channel = null;
    try {
      channel = context.settings().dialer().dial(new InetSocketAddress(candidate.address(), port));
      Wire wire = new Wire(channel, context.budget(), ResponseReader.MAX_HEAD, connection::advance);
      connection.replaceOrigin(
          new Origin(wire, access.target(), address, candidate.ruling(), upstream));
    } catch (IOException | RuntimeException e) {
      // A JVM without IPv6 throws UnsupportedOperationException, and the next address may work.
      note(e);
      if (channel != null) {
        Sockets.close(channel);
      }
    }
  }

  private void note(Exception error) {
    // Without the host name or the message: the child may have put a secret in the name.
    Log.debug("proxy: cannot connect:", error.getClass().getName());
    // Keep an earlier refusal or timeout: it says more than a later address that this machine has
    // no route to.
    if (error instanceof ConnectException) {
      lastError = Failure.Kind.CONNECTION_REFUSED;
    } else if (lastError != Failure.Kind.CONNECTION_REFUSED && !timedOut) {
      lastError = Failure.Kind.UNREACHABLE;
    }
  }

  private Failure failure() {
    // Not the exception's message, which may reveal the address to the client.
    String what =
        switch (lastError) {
          case CONNECTION_REFUSED -> " refused the connection";
          case TIMED_OUT -> " did not answer in time";
          default -> " is unreachable";
        };
    return new Failure(lastError, (upstream == null ? "the host" : "the upstream proxy") + what);
  }

  private Stage connected(Origin origin, long nanosLeft) throws Failure {
    access.apply(origin.ruling());
    if (upstream == null || !access.needsTunnel()) {
      return relay(origin);
    }
    connection.setDeadline(nanosLeft);
    return new UpstreamHandshake(connection, origin, this::relay);
  }

  /** Starts to carry the request over the connection that was made for it. */
  private Stage relay(Origin to) {
    connection.replaceOrigin(to);
    connection.clearDeadline();
    if (access.plainHttp() != null) {
      connection.secureOrigin();
      return new Exchange(connection, access, to);
    }
    access.meter(to.wire());
    connection.confirmTunnel();
    return connection.context().filter().inspects(access.target())
        ? new Opening(connection, access)
        : new Tunnel(connection, to.wire(), null);
  }
}

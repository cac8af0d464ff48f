package dev.fence4j.proxy;

import dev.fence4j.proxy.Judge.Candidate;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Tries each screened address in turn, until one answers or the time is up. */
final class Dialling implements Stage {
  /** With many addresses, an equal share of the time would be too short for any of them. */
  private static final int MAX_SHARES = 4;

  private final Connection connection;
  private final Access access;
  private final @Nullable Upstream upstream;
  private final Queue<Candidate> untried;
  private final long deadline;
  private Failure.Kind lastError = Failure.Kind.TIMED_OUT;
  private boolean metSilence;

  Dialling(
      Connection connection,
      Access access,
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
        metSilence = true;
      } else {
        connection.ensureDeadline(left / Math.min(untried.size() + 1, MAX_SHARES));
        return this;
      }
      connection.replaceOrigin(null);
    }
  }

  private void dial(Candidate candidate) {
    Server server = connection.server();
    int port = (upstream == null ? access.target() : upstream.endpoint()).port();
    connection.clearDeadline();
    SocketChannel channel = null;
    try {
      channel = server.settings().dialer().dial(new InetSocketAddress(candidate.address(), port));
      Wire wire = new Wire(channel, server.budget(), ResponseReader.MAX_HEAD, connection::advance);
      connection.replaceOrigin(new Origin(wire, access.target(), candidate.decision(), upstream));
    } catch (IOException | RuntimeException e) {
      // A JVM without IPv6 throws UnsupportedOperationException, and the next address may work.
      note(e);
      if (channel != null) {
        Sockets.close(channel);
      }
    }
  }

  private void note(Exception error) {
    Loop.LOG.log(Level.DEBUG, () -> "Cannot connect for " + access.target(), error);
    // A refusal or silence says more than a later address of a family that this machine has no
    // route for.
    if (error instanceof ConnectException) {
      lastError = Failure.Kind.CONNECTION_REFUSED;
    } else if (lastError != Failure.Kind.CONNECTION_REFUSED && !metSilence) {
      lastError = Failure.Kind.UNREACHABLE;
    }
  }

  private Failure failure() {
    // In our own words, because the exception's may hold the address.
    String what =
        switch (lastError) {
          case CONNECTION_REFUSED -> " refused the connection";
          case TIMED_OUT -> " did not answer in time";
          default -> " is unreachable";
        };
    return new Failure(lastError, (upstream == null ? "the host" : "the upstream proxy") + what);
  }

  private Stage connected(Origin origin, long nanosLeft) throws Failure {
    access.submitTo(origin.decision());
    if (upstream == null || !access.needsTunnel()) {
      return connection.carry(access, origin);
    }
    connection.setDeadline(nanosLeft);
    return new UpstreamHandshake(connection, access, origin);
  }
}

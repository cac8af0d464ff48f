package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.SOL_IP;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.enforce.Datagrams;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.report.Reporter;
import dev.fence4j.linux.supervisor.report.Resolver;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Learns which host a program wanted while the network is closed, from its DNS query.
 *
 * <p>A resolver whose {@code connect} fails sends no query. So its socket is connected to loopback
 * instead, where the query is refused. On the host's loopback the socket is mute, and {@link
 * Datagrams} sees each send. On the launch's own, nothing listens at that port, and the kernel
 * returns the query to the socket's error queue. A resolver that does not connect, as musl's, has
 * its {@code sendto} trapped instead.
 */
final class Lookups implements AutoCloseable {
  private static final int IP_RECVERR = 11;
  private static final int MAX_AWAITED = 16;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A copy of a socket on the launch's own loopback, whose query has not been read. */
  private record Awaited(Descriptor socket, Address server, Caller caller, long since) {}

  private final SupervisorConfig config;
  private final Datagrams datagrams;
  private final Reporter reporter;
  private final boolean enabled;
  private final List<Awaited> awaited = new ArrayList<>();
  private @Nullable Resolver resolver;

  Lookups(SupervisorConfig config, Datagrams datagrams, Reporter reporter) {
    this.config = config;
    this.datagrams = datagrams;
    this.reporter = reporter;
    enabled = config.readsQueries();
  }

  /** Most launches look nothing up, and need not read the settings. */
  private Resolver resolver() {
    if (resolver == null) {
      resolver = Resolver.ofThisMachine();
    }
    return resolver;
  }

  /** Whether this was a {@code connect} to a name server, which has now been made to loopback. */
  boolean divert(Call call) {
    if (!enabled || call.syscall != Syscall.CONNECT) {
      return false;
    }
    try {
      Address to = call.address();
      if (!to.isIp() || to.port() != Resolver.PORT || !resolver().isServer(to.destination())) {
        return false;
      }
      Address instead = Address.ofIp(to.family(), Address.LOOPBACK, Resolver.PORT);
      boolean diverted =
          config.hasOwnLoopback() ? await(call, instead) : datagrams.connectMute(call, instead);
      if (diverted) {
        Endpoint server = Endpoint.of(to.destination().getHostAddress(), Resolver.PORT);
        reporter.report(call, Event.CONNECT, server.toString(), false);
      }
      return diverted;
    } catch (Errno judgedLikeAnyOther) {
      return false;
    }
  }

  private boolean await(Call call, Address server) throws Errno {
    if (awaited.size() == MAX_AWAITED) {
      sweep();
    }
    Optional<Descriptor> copy =
        awaited.size() < MAX_AWAITED ? call.copyOfSocket() : Optional.empty();
    if (copy.isEmpty()) {
      return false;
    }
    Descriptor socket = copy.get();
    boolean kept = false;
    try {
      if (Datagrams.isUdp(socket)) {
        socket.setSocketOption(SOL_IP, IP_RECVERR, 1);
        server.use(Syscall.CONNECT, socket);
        kept = awaited.add(new Awaited(socket, server, reporter.callerOf(call), System.nanoTime()));
      }
      return kept;
    } finally {
      if (!kept) {
        socket.close();
      }
    }
  }

  /** Takes a datagram that the call tries to send. */
  void noteSend(Call call, Address to, ByteBuffer data) {
    if (enabled && to.port() == Resolver.PORT) {
      report(reporter.callerOf(call), data);
    }
  }

  private void report(Caller caller, ByteBuffer query) {
    resolver().hostIn(query).ifPresent(host -> reporter.refusedConnection(caller, host));
  }

  boolean holdsSockets() {
    return !awaited.isEmpty();
  }

  /** Reports the queries that have come back, and lets their sockets go. */
  void sweep() {
    for (Awaited each : List.copyOf(awaited)) {
      Optional<ByteBuffer> query = each.socket().takeUndelivered();
      if (query.isPresent() || System.nanoTime() - each.since() > PATIENCE_NANOS) {
        awaited.remove(each);
        try (Descriptor socket = each.socket()) {
          if (query.isPresent()) {
            restoreError(socket, each.server());
            report(each.caller(), query.get());
          }
        }
      }
    }
  }

  /** Reading the queue clears the socket's error, and the resolver would wait for its timeout. */
  private static void restoreError(Descriptor socket, Address server) {
    for (int attempt = 0; attempt < 2; attempt++) {
      try {
        server.send(socket, Kernel.struct(0));
        return;
      } catch (Errno e) {
        // A send that fails with an earlier error clears that, and sends nothing.
        if (e.number != ECONNREFUSED) {
          return;
        }
      }
    }
  }

  @Override
  public void close() {
    try {
      sweep();
    } finally {
      awaited.forEach(each -> each.socket().close());
      awaited.clear();
    }
  }
}

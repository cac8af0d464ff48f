package dev.fence4j.proxy;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.Judge.Candidate;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the addresses to dial for an allowed request: one look-up, whose answers are screened. */
final class Resolving implements Stage {
  private static final List<InetAddress> LOCALHOST =
      List.of(Sockets.LOOPBACK_V4, Sockets.LOOPBACK_V6);

  private final Connection connection;
  private final Server server;
  private final Access access;
  private final Decision byName;
  private final @Nullable Upstream upstream;
  private final Endpoint nextHop;
  private final long deadline;
  private @Nullable Runnable lookup;
  private volatile @Nullable List<Candidate> found;

  Resolving(Connection connection, Access access, @Nullable Upstream upstream) {
    this.connection = connection;
    this.access = access;
    this.upstream = upstream;
    server = connection.server();
    byName = access.decision();
    nextHop = upstream == null ? access.target() : upstream.endpoint();
    deadline = System.nanoTime() + server.settings().connectTimeout().toNanos();
  }

  @Override
  public Stage advance() throws Failure {
    if (nextHop.address().isPresent()) {
      // A literal met the guard when it was judged.
      found = List.of(new Candidate(nextHop.address().get(), byName));
    } else if (nextHop.isLoopback()) {
      // No resolver gets to say that localhost is somewhere else.
      found = screen(LOCALHOST);
    } else if (lookup == null) {
      lookup = this::lookUp;
      connection.setDeadline(deadline - System.nanoTime());
      server.lookups().execute(lookup);
    }
    List<Candidate> candidates = found;
    String whose = upstream == null ? "its name" : "the upstream proxy's name";
    if (candidates == null) {
      if (connection.isPastDeadline()) {
        throw new Failure(Failure.Kind.TIMED_OUT, whose + " did not resolve in time");
      }
      return this;
    }
    if (candidates.isEmpty()) {
      throw new Failure(Failure.Kind.UNREACHABLE, whose + " does not resolve");
    }
    access.submitTo(candidates.get(0).decision());
    List<Candidate> permitted =
        candidates.stream().filter(each -> !each.decision().refuses()).toList();
    return new Dialling(connection, access, upstream, permitted, deadline);
  }

  /** Runs on a worker. */
  private void lookUp() {
    try {
      List<InetAddress> addresses = new ArrayList<>();
      for (InetAddress answer : server.resolver().resolve(nextHop.host())) {
        // From the bytes alone, which turns an IPv4-mapped answer into IPv4.
        addresses.add(InetAddress.getByAddress(answer.getAddress()));
      }
      found = screen(addresses);
    } catch (UnknownHostException e) {
      found = List.of();
    } catch (RuntimeException e) {
      Loop.LOG.log(Level.WARNING, "The resolver failed", e);
      found = List.of();
    }
    Loop.execute(connection::advance);
  }

  private List<Candidate> screen(List<InetAddress> addresses) {
    // The host chose its upstream, which is usually at a private address.
    return upstream == null
        ? server.judge().screen(nextHop, byName, addresses)
        : addresses.stream().map(address -> new Candidate(address, byName)).toList();
  }

  @Override
  public void leave() {
    if (lookup != null && found == null) {
      server.lookups().withdraw(lookup);
    }
  }
}

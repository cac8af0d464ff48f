package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.Log;
import dev.fence4j.proxy.internal.rules.HostFilter.Candidate;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.proxy.internal.rules.Upstream;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the addresses to dial for an allowed request: one look-up, whose answers are filtered. */
final class Resolving implements Stage {
  private static final List<InetAddress> LOCALHOST =
      List.of(Sockets.LOOPBACK_V4, Sockets.LOOPBACK_V6);

  private final Connection connection;
  private final ProxyContext context;
  private final AccessRecord access;
  private final Ruling byName;
  private final @Nullable Upstream upstream;
  private final Endpoint nextHop;
  private final long deadline;
  private @Nullable Runnable lookup;
  private volatile @Nullable List<Candidate> found;

  Resolving(Connection connection, AccessRecord access, @Nullable Upstream upstream) {
    this.connection = connection;
    this.access = access;
    this.upstream = upstream;
    context = connection.context();
    byName = access.ruling();
    nextHop = upstream == null ? access.target() : upstream.endpoint();
    deadline = System.nanoTime() + context.settings().connectTimeout().toNanos();
  }

  @Override
  public Stage advance() throws Failure {
    if (nextHop.address().isPresent()) {
      // The guard checked a literal address along with the rules.
      found = List.of(new Candidate(nextHop.address().get(), byName));
    } else if (nextHop.isLoopback()) {
      // Never ask the resolver, which could put localhost somewhere else.
      found = filter(LOCALHOST);
    } else if (lookup == null) {
      lookup = this::lookUp;
      connection.setDeadline(deadline - System.nanoTime());
      context.lookups().execute(lookup);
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
    access.apply(candidates.get(0).ruling());
    List<Candidate> permitted =
        candidates.stream().filter(each -> !each.ruling().refuses()).toList();
    return new Connecting(connection, access, upstream, permitted, deadline);
  }

  /** Runs on a worker. */
  private void lookUp() {
    try {
      List<InetAddress> addresses = new ArrayList<>();
      for (InetAddress answer : context.request().resolver().resolve(nextHop.host())) {
        // From the bytes alone, which turns an IPv4-mapped answer into IPv4.
        addresses.add(InetAddress.getByAddress(answer.getAddress()));
      }
      found = filter(addresses);
    } catch (UnknownHostException e) {
      found = List.of();
    } catch (RuntimeException e) {
      Log.warn("The resolver failed", e);
      found = List.of();
    }
    Loop.execute(connection::advance);
  }

  private List<Candidate> filter(List<InetAddress> addresses) {
    // The host chose its upstream, which is usually at a private address.
    return upstream == null
        ? context.filter().filter(nextHop, byName, addresses)
        : addresses.stream().map(address -> new Candidate(address, byName)).toList();
  }

  @Override
  public void leave() {
    if (lookup != null && found == null) {
      // Dropping a look-up that has not started keeps the queue within the connection limit.
      context.lookups().remove(lookup);
    }
  }
}

package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.proxy.internal.rules.Upstream;

/** Applies the rules to a request, waiting for the decider if they leave it open. */
final class Filtering implements Stage {
  private final Connection connection;
  private final AccessRecord access;
  private final Runnable wake;

  Filtering(Connection connection, AccessRecord access) throws Failure {
    connection.begin(access);
    this.connection = connection;
    this.access = access;
    wake = connection::advance;
  }

  @Override
  public Stage advance() throws Failure {
    ProxyContext context = connection.context();
    Endpoint target = access.target();
    Ruling ruling = context.filter().decide(target);
    if (ruling.isUnlisted()
        && context.filter().mayAsk()
        && context.decisions().await(target, connection.caller(), wake)) {
      return this;
    }
    access.apply(ruling);
    Request request = access.plainHttp();
    if (request != null && request.endsHere()) {
      connection.client().send(Heads.asLastRecipient(request));
      return connection.closing();
    }
    Upstream upstream = context.upstreams().select(target, request == null);
    if (request != null && upstream != null && request.isTrace()) {
      access.apply(Ruling.refuse("TRACE could echo the upstream proxy's credentials"));
    }
    Origin kept = connection.origin();
    if (kept != null && !access.needsTunnel() && kept.target().equals(target)) {
      access.apply(kept.ruling());
      return new Exchange(connection, access, kept, /* reused= */ true);
    }
    connection.replaceOrigin(null);
    return new Resolving(connection, access, upstream);
  }

  @Override
  public void leave() {
    connection.context().decisions().stopWaiting(access.target().host(), wake);
  }
}

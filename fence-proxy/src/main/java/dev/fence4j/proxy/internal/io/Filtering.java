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
    if (request != null && (request.isTunnelled() || context.filter().inspects(target))) {
      access.inspect();
      return new Inspecting(connection, access, request, this::connect);
    }
    return connect();
  }

  private Stage connect() throws Failure {
    Endpoint target = access.target();
    Request request = access.plainHttp();
    boolean isTunnel = request == null || request.isTunnelled();
    Upstream upstream = connection.context().upstreams().select(target, isTunnel);
    if (request != null && upstream != null && request.isTrace()) {
      access.apply(Ruling.refuse("TRACE could echo the upstream proxy's credentials"));
    }
    Origin kept = connection.origin();
    boolean mayReuse = request != null && (request.isTunnelled() || !access.needsTunnel());
    if (kept != null && mayReuse && kept.target().equals(target) && connection.hasLiveOrigin()) {
      access.apply(kept.ruling());
      return new Exchange(connection, access, kept);
    }
    connection.replaceOrigin(null);
    return new Resolving(connection, access, upstream);
  }

  @Override
  public void leave() {
    connection.context().decisions().stopWaiting(access.target().host(), wake);
  }
}

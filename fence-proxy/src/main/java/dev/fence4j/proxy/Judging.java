package dev.fence4j.proxy;

import dev.fence4j.internal.net.Endpoint;

/** Applies the rules to a request, waiting for the decider if they leave it open. */
final class Judging implements Stage {
  private final Connection connection;
  private final Access access;
  private final Runnable wake;

  Judging(Connection connection, Access access) {
    this.connection = connection;
    this.access = access;
    wake = connection::advance;
  }

  @Override
  public Stage advance() throws Failure {
    Server server = connection.server();
    Endpoint target = access.target();
    Decision decision = server.judge().decide(target);
    if (decision.isUnlisted() && server.questions().await(target.host(), wake)) {
      return this;
    }
    access.submitTo(decision);
    Request request = access.plainHttp();
    if (request != null && request.endsHere()) {
      connection.client().send(Heads.asLastRecipient(request));
      return new Closing(connection);
    }
    Upstream upstream = server.upstreams().select(target, request == null);
    if (request != null && upstream != null && request.isTrace()) {
      access.submitTo(Decision.refuse("TRACE could echo the upstream proxy's credentials"));
    }
    Origin kept = connection.origin();
    if (kept != null && !access.needsTunnel() && kept.target().equals(target)) {
      access.submitTo(kept.decision());
      return new Exchange(connection, access, kept, /* reused= */ true);
    }
    connection.replaceOrigin(null);
    return new Resolving(connection, access, upstream);
  }

  @Override
  public void leave() {
    connection.server().questions().stopWaiting(access.target().host(), wake);
  }
}

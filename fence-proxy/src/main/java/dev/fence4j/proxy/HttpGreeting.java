package dev.fence4j.proxy;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.PROXY_AUTHORIZATION;

import dev.fence4j.shaded.netty.buffer.ByteBuf;

/** Waits for the head of an HTTP request, and hands a SOCKS5 client on. */
final class HttpGreeting implements Stage {
  private final Connection connection;
  private final boolean first;
  private final RequestReader reader = new RequestReader();

  HttpGreeting(Connection connection, boolean first) {
    this.connection = connection;
    this.first = first;
  }

  @Override
  public Stage advance() throws Failure {
    Wire client = connection.client();
    ByteBuf inbox = client.inbox();
    if (first
        && inbox.isReadable()
        && inbox.getByte(inbox.readerIndex()) == SocksGreeting.VERSION) {
      return new SocksGreeting(connection);
    }
    Origin kept = connection.origin();
    if (kept != null && (kept.wire().isInputEnded() || kept.wire().inbox().isReadable())) {
      // Bytes that answer no request must not become the answer to the next.
      connection.replaceOrigin(null);
    }
    if (!client.isFlushed()) {
      // The time that a slow reader takes over one response does not count against its next head.
      return this;
    }
    Settings settings = connection.server().settings();
    Request request = reader.readHead(inbox);
    if (request != null) {
      Token token = settings.token();
      if (token != null
          && !token.matchesHeader(request.head().headers().get(PROXY_AUTHORIZATION))) {
        throw new Failure(Failure.Kind.NO_TOKEN, "give the proxy's token as the proxy password");
      }
      return connection.begin(new Access(request.target(), request.isConnect() ? null : request));
    }
    // An idle kept-alive client would take a 408 for the answer to a request that it sends just
    // then.
    boolean idle = !inbox.isReadable();
    if (idle && (client.isInputEnded() || (!first && connection.isPastDeadline()))) {
      return new Closing(connection);
    }
    if (client.isInputEnded()) {
      throw Failure.malformed("the request's head is cut short");
    }
    if (connection.isPastDeadline()) {
      throw new Failure(Failure.Kind.SLOW_HEAD, "the request's head took too long to arrive");
    }
    connection.ensureDeadline(settings.headTimeout().toNanos());
    return this;
  }
}

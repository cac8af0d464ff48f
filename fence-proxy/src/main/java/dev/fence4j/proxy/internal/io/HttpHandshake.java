package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.PROXY_AUTHORIZATION;

import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.shaded.netty.buffer.ByteBuf;

/** Waits for the head of an HTTP request, or passes a SOCKS5 client to its handshake. */
final class HttpHandshake implements Stage {
  private final Connection connection;
  private final RequestReader reader = new RequestReader();

  HttpHandshake(Connection connection) {
    this.connection = connection;
  }

  @Override
  public Stage advance() throws Failure {
    Wire client = connection.client();
    ByteBuf inbox = client.inbox();
    boolean first = !connection.hadRequest();
    if (first
        && inbox.isReadable()
        && inbox.getByte(inbox.readerIndex()) == SocksHandshake.VERSION) {
      return new SocksHandshake(connection);
    }
    Origin kept = connection.origin();
    if (kept != null && (kept.wire().isInputEnded() || kept.wire().inbox().isReadable())) {
      // Bytes that answer no request must not become the answer to the next.
      connection.replaceOrigin(null);
    }
    if (!client.isFlushed()) {
      // The time that a client takes to read a response does not count towards the head timeout.
      return this;
    }
    Settings settings = connection.context().settings();
    Request request = reader.readHead(inbox);
    if (request != null) {
      Token token = settings.token();
      if (token != null
          && !token.matchesHeader(request.head().headers().get(PROXY_AUTHORIZATION))) {
        throw new Failure(Failure.Kind.NO_TOKEN, "give the proxy's token as the proxy password");
      }
      return new Filtering(
          connection, new AccessRecord(request.target(), request.isConnect() ? null : request));
    }
    // An idle kept-alive client would take a 408 for the answer to a request that it sends just
    // then.
    boolean idle = !inbox.isReadable();
    if (idle && (client.isInputEnded() || (!first && connection.isPastDeadline()))) {
      return connection.closing();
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

package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.PROXY_AUTHORIZATION;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.shaded.netty.buffer.ByteBuf;

/** Waits for the head of an HTTP request, or passes a SOCKS5 client to its handshake. */
final class HttpHandshake implements Stage {
  private static final String HTTP_2 = "PRI * HTTP/2";

  private final Connection connection;
  private final RequestReader reader;

  HttpHandshake(Connection connection) {
    this.connection = connection;
    reader = new RequestReader(connection.tunnel());
  }

  @Override
  public Stage advance() throws Failure {
    Endpoint tunnel = connection.tunnel();
    ByteBuf inbox = connection.client().inbox();
    boolean isHttp2 =
        tunnel != null
            && inbox.readableBytes() >= HTTP_2.length()
            && inbox.toString(inbox.readerIndex(), HTTP_2.length(), ISO_8859_1).equals(HTTP_2);
    try {
      return read();
    } catch (Failure failure) {
      if (tunnel != null) {
        // It was allowed as a tunnel, so the host must hear why nothing passed.
        AccessRecord unread = new AccessRecord(tunnel, null);
        unread.noteUnread(
            isHttp2 ? HttpRefusals.ONLY_HTTP_2 : HttpRefusals.NOT_HTTP + ": " + failure.reason());
        connection.deliver(unread.toEvent(null));
      }
      throw failure;
    }
  }

  private Stage read() throws Failure {
    Wire client = connection.client();
    ByteBuf inbox = client.inbox();
    boolean first = !connection.hadRequest();
    if (first
        && inbox.isReadable()
        && inbox.getByte(inbox.readerIndex()) == SocksHandshake.VERSION) {
      return new SocksHandshake(connection);
    }
    Origin kept = connection.origin();
    if (kept != null && !connection.hasLiveOrigin()) {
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
          && !request.isTunnelled()
          && !token.matchesHeader(request.head().headers().get(PROXY_AUTHORIZATION))) {
        throw new Failure(Failure.Kind.NO_TOKEN, "give the proxy's token as the proxy password");
      }
      return new Filtering(
          connection, new AccessRecord(request.target(), request.isConnect() ? null : request));
    }
    // An idle kept-alive client would take a 408 for the answer to a request that it sends just
    // then.
    boolean idle = !inbox.isReadable();
    if (idle
        && !client.isInputEnded()
        && connection.tunnel() != null
        && connection.hasLiveOrigin()) {
      // As in any tunnel, the origin decides how long an idle connection lasts.
      return this;
    }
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

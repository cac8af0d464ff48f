package dev.fence4j.proxy.internal.io;

import static java.util.Objects.requireNonNull;

import dev.fence4j.proxy.internal.rules.Scrubber;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.guava.base.Throwables;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.handler.codec.http.HttpContent;
import dev.fence4j.shaded.netty.handler.codec.http.HttpObject;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import dev.fence4j.shaded.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Relays one HTTP request and its response. Both bodies stream, at the same time. */
final class Exchange implements Stage {
  private final Connection connection;
  private final Request request;
  private final Wire client;
  private final Wire origin;
  private final boolean viaUpstream;
  private final ResponseReader reader;
  private final boolean reused;
  private final long readBefore;
  private final @Nullable Supplier<Scrubber> scrubber;
  private final @Nullable ScrubbedStream scrubbed;
  private @Nullable HttpResponse response;
  private boolean requestEnded;

  Exchange(Connection connection, AccessRecord access, Origin to) {
    this.connection = connection;
    reused = to.used().getAndSet(true);
    request = requireNonNull(access.plainHttp());
    client = connection.client();
    origin = to.wire();
    viaUpstream = to.upstream() != null;
    reader = new ResponseReader(request.head().method());
    readBefore = origin.bytesRead();
    access.meter(origin);
    ProxyContext context = connection.context();
    boolean hasKeys = !context.request().httpRules().keysFor(request.target()).isEmpty();
    scrubber = hasKeys ? context.values()::scrubber : null;
    scrubbed = hasKeys ? new ScrubbedStream(context.values()::scrubber) : null;
    if (origin.isShakingHands()) {
      connection.setDeadline(context.settings().connectTimeout().toNanos());
    }
    origin.send(Heads.request(request, to.upstream(), origin.hasTls()));
  }

  @Override
  public Stage advance() throws Failure {
    try {
      checkHandshake();
      relayRequest();
      return relayResponse();
    } catch (Failure failure) {
      return fail(failure);
    }
  }

  @Override
  public Stage fail(Failure failure) throws Failure {
    if (response == null) {
      throw failure;
    }
    // Too late for an error reply. The client sees a short body, or else a reset.
    connection.report(failure);
    return endsWithConnection(response) ? connection.aborting() : connection.closing();
  }

  @Override
  public int parsedBytes() {
    return reader.body().parsedBytes();
  }

  private void checkHandshake() throws Failure {
    if (!origin.isShakingHands()) {
      connection.clearDeadline();
    } else if (origin.isInputEnded()) {
      throw new Failure(Failure.Kind.UNREACHABLE, whyNoHandshake(origin.failure()));
    } else if (connection.isPastDeadline()) {
      throw new Failure(Failure.Kind.TIMED_OUT, "the TLS handshake with it did not end in time");
    }
  }

  private static String whyNoHandshake(@Nullable IOException error) {
    if (error == null
        || Throwables.getCausalChain(error).stream()
            .noneMatch(CertificateException.class::isInstance)) {
      return "the TLS handshake with it failed";
    }
    return "its certificate was refused ("
        + Throwables.getRootCause(error).getMessage()
        + "); if it is right, add its root to the trust store of the host's JVM";
  }

  private void relayRequest() throws Failure {
    if (!requestEnded) {
      boolean chunked = HttpUtil.isTransferEncodingChunked(request.head());
      requestEnded = relayBody(request.body(), client.inbox(), origin, chunked, null);
    }
    if (!requestEnded && client.isInputEnded()) {
      throw Failure.malformed("the request's body is cut short");
    }
    if (client.isExhausted() && !client.isReset()) {
      origin.endOutput();
    }
  }

  private Stage relayResponse() throws Failure {
    if (client.isOutputEnded()) {
      return connection.closing();
    }
    while (response == null) {
      HttpResponse head = reader.readHead(origin.inbox());
      if (head == null) {
        return origin.isInputEnded() ? unanswered() : this;
      }
      int status = head.status().code();
      // Squid's error pages can quote the request, with the upstream's credentials in it.
      if (viaUpstream && (status == 407 || head.headers().contains("X-Squid-Error"))) {
        throw UpstreamHandshake.refusal(status);
      }
      if (status == 101) {
        return upgrade(head);
      }
      if (status >= 200) {
        requireScannable(head);
        sendHead(head, isChunked(head), request.wantsKeepAlive());
        response = head;
        if (endsWithConnection(head)) {
          client.resetUnlessEnded();
        }
      } else if (request.isHttp11()) {
        sendHead(head, /* chunked= */ false, /* keepAlive= */ true);
      }
    }
    if (relayBody(reader.body(), origin.inbox(), client, isChunked(response), scrubbed)) {
      return finish(HttpUtil.isKeepAlive(response));
    }
    if (!origin.isInputEnded()) {
      return this;
    }
    if (origin.failure() != null
        || HttpUtil.isContentLengthSet(response)
        || HttpUtil.isTransferEncodingChunked(response)) {
      throw new Failure(Failure.Kind.UNREACHABLE, "its response is cut short");
    }
    if (scrubbed != null) {
      sendPiece(scrubbed.next(Unpooled.EMPTY_BUFFER, true), client, isChunked(response));
    }
    if (isChunked(response)) {
      client.send("0\r\n\r\n");
    }
    return finish(/* originKeepsAlive= */ false);
  }

  private void sendHead(HttpResponse head, boolean chunked, boolean keepAlive) {
    client.send(scrub(Heads.response(head, chunked, keepAlive, !request.isTunnelled())));
  }

  private String scrub(String text) {
    return scrubber == null ? text : scrubber.get().scrub(text);
  }

  private void requireScannable(HttpResponse head) throws Failure {
    if (scrubber != null
        && reader.hasBody(head)
        && !head.headers().getAll("Content-Encoding").stream()
            .allMatch(coding -> coding.matches("(?i)(identity)?"))) {
      throw new Failure(
          Failure.Kind.UNREACHABLE,
          "it compressed its response though asked not to, so that cannot be scanned for keys");
    }
  }

  /**
   * Moves what has come of the body from {@code in} to {@code to}. Chunks are framed anew, so the
   * recipient never parses the sender's framing.
   *
   * @return whether the body has ended
   */
  private boolean relayBody(
      MessageReader body, ByteBuf in, Wire to, boolean chunked, @Nullable ScrubbedStream filter)
      throws Failure {
    for (HttpObject piece = body.next(in); piece != null; piece = body.next(in)) {
      ByteBuf data = ((HttpContent) piece).content();
      sendPiece(
          filter == null ? data : filter.next(data, piece instanceof LastHttpContent), to, chunked);
      if (piece instanceof LastHttpContent last) {
        if (chunked) {
          String trailers = Heads.lastChunk(last.trailingHeaders());
          to.send(filter == null ? trailers : scrub(trailers));
        }
        return true;
      }
    }
    return false;
  }

  private static void sendPiece(ByteBuf data, Wire to, boolean chunked) {
    if (chunked && data.isReadable()) {
      to.send(Integer.toHexString(data.readableBytes()) + "\r\n");
      to.send(data);
      to.send("\r\n");
    } else {
      to.send(data);
    }
  }

  /** A body that ends with the origin's connection is chunked, to keep the client's open. */
  private boolean isChunked(HttpResponse head) {
    return request.isHttp11() && reader.hasBody(head) && !HttpUtil.isContentLengthSet(head);
  }

  /** Whether only the end of the client's connection marks the end of the body. */
  private boolean endsWithConnection(HttpResponse head) {
    return !request.isHttp11() && reader.hasBody(head) && !HttpUtil.isContentLengthSet(head);
  }

  private Stage unanswered() throws Failure {
    Failure failure =
        new Failure(Failure.Kind.UNREACHABLE, "it closed the connection with no response");
    if (!reused || origin.bytesRead() != readBefore) {
      throw failure;
    }
    // The origin dropped an idle connection as we used it. Clients retry when theirs does the same.
    connection.report(failure);
    return connection.closing();
  }

  private Stage upgrade(HttpResponse head) throws Failure {
    boolean isInspected = connection.context().filter().inspects(request.target());
    if (!request.wantsUpgrade()
        || !requestEnded
        || (isInspected
            && !Ascii.equalsIgnoreCase(head.headers().get("Upgrade", ""), "websocket"))) {
      throw new Failure(Failure.Kind.UNREACHABLE, "it switched protocols out of turn");
    }
    sendHead(head, /* chunked= */ false, /* keepAlive= */ true);
    return new Tunnel(
        connection, origin, scrubber == null ? null : new WebSocketScrubber(scrubber));
  }

  private Stage finish(boolean originKeepsAlive) {
    connection.report(null);
    // After an early response, the rest of the body must not be read as a request.
    if (!requestEnded || !request.wantsKeepAlive()) {
      return connection.closing();
    }
    if (!originKeepsAlive || !origin.isFlushed() || origin.isOutputEnded()) {
      connection.replaceOrigin(null);
    }
    return connection.nextRequest();
  }
}

package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import java.util.List;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * Starts to read a tunnel to a host that has a key or a request rule. If the client speaks TLS, the
 * proxy answers as that host.
 */
final class Opening implements Stage {
  private static final byte TLS_HANDSHAKE = 0x16;
  private static final String HTTP_1_1 = "http/1.1";

  private final Connection connection;
  private final AccessRecord access;
  private final Wire client;
  private final long inspectedBefore;
  private volatile boolean offersOnlyHttp2;

  Opening(Connection connection, AccessRecord access) {
    this.connection = connection;
    this.access = access;
    client = connection.client();
    inspectedBefore = connection.context().inspected().get();
    connection.readTunnel(access.target());
    connection.setDeadline(connection.context().settings().headTimeout().toNanos());
  }

  @Override
  public Stage advance() {
    ByteBuf in = client.inbox();
    if (!client.hasTls() && in.isReadable() && in.getByte(in.readerIndex()) == TLS_HANDSHAKE) {
      startTls();
    }
    if (client.inbox().isReadable()) {
      connection.report(null);
      connection.clearDeadline();
      return connection.nextRequest();
    }
    // If requests came on another connection meanwhile, this one was a spare, and nothing failed.
    boolean wasSpare =
        !client.isShakingHands() && connection.context().inspected().get() != inspectedBefore;
    if (client.isInputEnded() && client.hasTls() && !wasSpare) {
      access.noteUnread(whyItLeft());
    }
    // Clients open connections ahead of need, so only the handshake has a time limit of its own.
    boolean isLate =
        connection.isPastDeadline() && (client.isShakingHands() || !connection.hasLiveOrigin());
    return client.isInputEnded() || isLate ? connection.closing() : this;
  }

  private void startTls() {
    ProxyContext context = connection.context();
    SSLEngine engine = context.tls().forClient(access.target());
    engine.setHandshakeApplicationProtocolSelector((unused, offered) -> choose(offered));
    client.startTls(engine, context.lookups());
    // Both handshakes run at once.
    connection.secureOrigin();
  }

  /** Null refuses the client, and empty text leaves the protocol unnamed. */
  private @Nullable String choose(List<String> offered) {
    offersOnlyHttp2 =
        offered.contains("h2") && offered.stream().noneMatch(name -> name.startsWith("http/1"));
    return offersOnlyHttp2 ? null : offered.contains(HTTP_1_1) ? HTTP_1_1 : "";
  }

  /** Node and clients that pin a key check the certificate only after the handshake. */
  private String whyItLeft() {
    if (offersOnlyHttp2) {
      return HttpRefusals.ONLY_HTTP_2;
    }
    return client.isShakingHands() ? HttpRefusals.DISTRUSTED : HttpRefusals.NO_REQUEST;
  }

  @Override
  public Stage fail(Failure failure) {
    // There is no request to answer.
    connection.report(failure);
    connection.close();
    return this;
  }

  @Override
  public boolean handlesReset() {
    return true;
  }
}

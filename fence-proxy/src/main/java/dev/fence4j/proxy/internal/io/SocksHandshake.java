package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.proxy.internal.rules.Token;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.ByteBufUtil;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.handler.codec.ByteToMessageDecoder;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5AddressDecoder;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5AddressType;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5AuthMethod;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5CommandRequest;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5CommandRequestDecoder;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5CommandType;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5InitialRequest;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5InitialRequestDecoder;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5PasswordAuthRequest;
import dev.fence4j.shaded.netty.handler.codec.socksx.v5.Socks5PasswordAuthRequestDecoder;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The SOCKS5 handshake (RFC 1928, and RFC 1929 for the token), for {@code CONNECT} alone. */
final class SocksHandshake implements Stage {
  static final int VERSION = 5;

  private static final Set<Socks5AddressType> ADDRESS_TYPES =
      Set.of(Socks5AddressType.IPv4, Socks5AddressType.IPv6, Socks5AddressType.DOMAIN);

  private final Connection connection;
  private final Wire client;
  private final @Nullable Token token;

  /** The login still to come: null until one is chosen, and {@code NO_AUTH} once it is over. */
  private @Nullable Socks5AuthMethod login;

  SocksHandshake(Connection connection) {
    this.connection = connection;
    client = connection.client();
    token = connection.context().settings().token();
    connection.speakSocks();
  }

  @Override
  public Stage advance() throws Failure {
    ByteBuf in = client.inbox();
    if (login == null
        && decode(new Socks5InitialRequestDecoder(), in) instanceof Socks5InitialRequest hello) {
      login = choose(hello.decoderResult().isSuccess() ? hello.authMethods() : List.of());
      client.send("\5" + (char) (login.byteValue() & 0xff));
    }
    if (Socks5AuthMethod.PASSWORD.equals(login)
        && decode(new Socks5PasswordAuthRequestDecoder(), in)
            instanceof Socks5PasswordAuthRequest given) {
      boolean accepted =
          given.decoderResult().isSuccess() && isToken(in, given.password().length());
      login = accepted ? Socks5AuthMethod.NO_AUTH : Socks5AuthMethod.UNACCEPTED;
      client.send(accepted ? "\1\0" : "\1\1");
    }
    Endpoint target = Socks5AuthMethod.NO_AUTH.equals(login) ? readRequest(in) : null;
    if (target != null) {
      return new Filtering(connection, new AccessRecord(target, null));
    }
    if (Socks5AuthMethod.UNACCEPTED.equals(login)
        || client.isInputEnded()
        || connection.isPastDeadline()) {
      return connection.closing();
    }
    connection.ensureDeadline(connection.context().settings().headTimeout().toNanos());
    return this;
  }

  private Socks5AuthMethod choose(List<Socks5AuthMethod> offered) {
    if (token == null && offered.contains(Socks5AuthMethod.NO_AUTH)) {
      return Socks5AuthMethod.NO_AUTH;
    }
    return offered.contains(Socks5AuthMethod.PASSWORD)
        ? Socks5AuthMethod.PASSWORD
        : Socks5AuthMethod.UNACCEPTED;
  }

  /** Checks the bytes that were just read, because Netty reads a password as ASCII. */
  private boolean isToken(ByteBuf in, int length) {
    return token == null
        || token.matches(ByteBufUtil.getBytes(in, in.readerIndex() - length, length));
  }

  /** Takes a whole request from {@code in}; null, taking nothing, if more must come. */
  private static @Nullable Endpoint readRequest(ByteBuf in) throws Failure {
    if (in.readableBytes() < 4) {
      return null;
    }
    // Each of these has its own reply, and Netty fails in the same way for all.
    int start = in.readerIndex();
    if (in.getByte(start) != VERSION || in.getByte(start + 2) != 0) {
      throw Failure.malformed("not a SOCKS5 request");
    } else if (in.getByte(start + 1) != Socks5CommandType.CONNECT.byteValue()) {
      throw new Failure(Failure.Kind.UNSUPPORTED_COMMAND, "only CONNECT is supported");
    } else if (!ADDRESS_TYPES.contains(Socks5AddressType.valueOf(in.getByte(start + 3)))) {
      throw new Failure(Failure.Kind.UNSUPPORTED_ADDRESS, "unknown address type");
    }
    if (!(decode(new Socks5CommandRequestDecoder(SocksHandshake::readHost), in)
        instanceof Socks5CommandRequest request)) {
      return null;
    } else if (request.decoderResult().isFailure() || request.dstPort() == 0) {
      throw Failure.malformed("the host or port is malformed");
    }
    return Endpoint.of(request.dstAddr(), request.dstPort());
  }

  /** Throws for a malformed host, before Netty can turn a non-ASCII name into a valid one. */
  private static String readHost(Socks5AddressType type, ByteBuf in) throws Exception {
    String host = Socks5AddressDecoder.DEFAULT.decodeAddress(type, in);
    Endpoint.of(host, 1);
    return host;
  }

  /** Takes one whole message, or nothing. What the decoder takes beyond it is put back. */
  private static @Nullable Object decode(ByteToMessageDecoder netty, ByteBuf in) {
    EmbeddedDecoder decoder = new EmbeddedDecoder(netty);
    Object message = decoder.next(in);
    if (decoder.next(Unpooled.EMPTY_BUFFER) instanceof ByteBuf rest) {
      in.readerIndex(in.readerIndex() - rest.readableBytes());
    }
    return message;
  }
}

package dev.fence4j.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** The SOCKS5 handshake (RFC 1928, and RFC 1929 for the token), for {@code CONNECT} alone. */
final class SocksGreeting implements Stage {
  static final int VERSION = 5;

  private static final int NO_AUTHENTICATION = 0;
  private static final int PASSWORD = 2;
  private static final int NO_METHOD = 0xff;
  private static final int PASSWORD_VERSION = 1;
  private static final int CONNECT = 1;
  private static final int IPV4 = 1;
  private static final int NAME = 3;
  private static final int IPV6 = 4;

  private enum Expecting {
    METHODS,
    PASSWORD,
    REQUEST
  }

  private final Connection connection;
  private final Wire client;
  private final @Nullable Token token;
  private Expecting expecting = Expecting.METHODS;

  SocksGreeting(Connection connection) {
    this.connection = connection;
    client = connection.client();
    token = connection.server().settings().token();
    connection.speakSocks();
  }

  /** A reply with no bound address: the client is not to learn where a name led. */
  static String reply(int code) {
    return bytes(VERSION, code, 0, IPV4, 0, 0, 0, 0, 0, 0);
  }

  @Override
  public Stage advance() throws Failure {
    ByteBuf in = client.inbox();
    if (expecting == Expecting.METHODS && endOfField(in, 1) > 0 && !chooseMethod(in)) {
      return new Closing(connection);
    }
    if (expecting == Expecting.PASSWORD
        && endOfField(in, endOfField(in, 1)) > 0
        && !checkPassword(in)) {
      return new Closing(connection);
    }
    Endpoint target = expecting == Expecting.REQUEST ? readRequest(in) : null;
    if (target != null) {
      return connection.begin(new Access(target, null));
    }
    if (client.isInputEnded() || connection.isPastDeadline()) {
      return new Closing(connection);
    }
    connection.ensureDeadline(connection.server().settings().headTimeout().toNanos());
    return this;
  }

  private boolean chooseMethod(ByteBuf in) {
    String offered = new String(readField(in.skipBytes(1)), ISO_8859_1);
    int method = NO_METHOD;
    if (token == null && offered.indexOf(NO_AUTHENTICATION) >= 0) {
      method = NO_AUTHENTICATION;
    } else if (offered.indexOf(PASSWORD) >= 0) {
      method = PASSWORD;
    }
    client.send(bytes(VERSION, method));
    expecting = method == NO_AUTHENTICATION ? Expecting.REQUEST : Expecting.PASSWORD;
    return method != NO_METHOD;
  }

  private boolean checkPassword(ByteBuf in) {
    int version = in.readByte();
    in.skipBytes(in.readUnsignedByte()); // Any user name will do.
    byte[] password = readField(in);
    boolean accepted = version == PASSWORD_VERSION && (token == null || token.matches(password));
    client.send(bytes(PASSWORD_VERSION, accepted ? 0 : 1));
    expecting = Expecting.REQUEST;
    return accepted;
  }

  /** Takes a whole request from {@code in}; null, taking nothing, if more must come. */
  static @Nullable Endpoint readRequest(ByteBuf in) throws Failure {
    if (in.readableBytes() < 4) {
      return null;
    }
    int start = in.readerIndex();
    if (in.getByte(start) != VERSION || in.getByte(start + 2) != 0) {
      throw Failure.malformed("not a SOCKS5 request");
    }
    if (in.getByte(start + 1) != CONNECT) {
      throw new Failure(Failure.Kind.UNSUPPORTED_COMMAND, "only CONNECT is supported");
    }
    int type = in.getByte(start + 3);
    int portOffset =
        switch (type) {
          case IPV4 -> 4 + 4;
          case IPV6 -> 4 + 16;
          case NAME -> endOfField(in, 4);
          default -> throw new Failure(Failure.Kind.UNSUPPORTED_ADDRESS, "unknown address type");
        };
    if (portOffset < 0 || in.readableBytes() < portOffset + 2) {
      return null;
    }
    in.skipBytes(4);
    try {
      String host =
          type == NAME
              ? new String(readField(in), ISO_8859_1)
              : InetAddress.getByAddress(read(in, portOffset - 4)).getHostAddress();
      return Endpoint.of(host, in.readUnsignedShort());
    } catch (IllegalArgumentException | UnknownHostException e) {
      throw Failure.malformed(String.valueOf(e.getMessage()));
    }
  }

  /** The offset past the field whose length byte is at {@code offset}; -1 until it is all there. */
  private static int endOfField(ByteBuf in, int offset) {
    if (offset < 0 || in.readableBytes() <= offset) {
      return -1;
    }
    int end = offset + 1 + in.getUnsignedByte(in.readerIndex() + offset);
    return end <= in.readableBytes() ? end : -1;
  }

  private static byte[] readField(ByteBuf in) {
    return read(in, in.readUnsignedByte());
  }

  private static byte[] read(ByteBuf in, int length) {
    byte[] bytes = new byte[length];
    in.readBytes(bytes);
    return bytes;
  }

  private static String bytes(int... values) {
    return new String(values, 0, values.length);
  }
}

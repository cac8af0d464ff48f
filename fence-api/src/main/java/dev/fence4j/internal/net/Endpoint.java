package dev.fence4j.internal.net;

import java.net.InetAddress;
import java.util.Optional;

/**
 * A host and port in canonical form: the value to judge, resolve, dial and log. Immutable.
 *
 * <p>Parsing never resolves a name. Every factory throws {@link IllegalArgumentException} for user
 * information, non-ASCII text, percent escapes, an IPv4 address that is not a plain dotted quad, or
 * a port outside 1 to 65535.
 */
public record Endpoint(Authority authority) {
  /** Parses {@code host:port} or {@code [IPv6]:port}. */
  public static Endpoint parse(String text) {
    return parse(text, Authority.NO_PORT);
  }

  /** As {@link #parse(String)}, with the port to use when the text has none. */
  public static Endpoint parse(String text, int defaultPort) {
    Authority parsed = Authority.parse(text, text);
    int port = parsed.port() == Authority.NO_PORT ? defaultPort : parsed.port();
    return new Endpoint(
        new Authority(parsed.host(), parsed.address(), Authority.checkPort(port, text)));
  }

  /** From a name or an address, where an IPv6 address may come with or without brackets. */
  public static Endpoint of(String host, int port) {
    boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
    return parse((bareIpv6 ? "[" + host + "]" : host) + ":" + port);
  }

  /** The name in lower case with no trailing dot, or the address with no brackets. */
  public String host() {
    return authority.host();
  }

  /** From 1 to 65535. */
  public int port() {
    return authority.port();
  }

  Endpoint withPort(int port) {
    return new Endpoint(new Authority(host(), authority.address(), port));
  }

  /** The address, if the host is an IP literal. An IPv4-mapped address is given as IPv4. */
  public Optional<InetAddress> address() {
    return Optional.ofNullable(authority.address());
  }

  /** Whether the host is {@code localhost} or a loopback literal. */
  public boolean isLoopback() {
    return authority.isLoopback();
  }

  /** What asks an HTTP proxy for a tunnel to here. */
  public String connectRequest() {
    return "CONNECT " + this + " HTTP/1.1\r\nHost: " + this + "\r\n\r\n";
  }

  /** {@code host:port}, with an IPv6 address in brackets. */
  @Override
  public String toString() {
    return authority.toString();
  }
}

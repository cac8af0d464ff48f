package dev.fence4j.internal.net;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The one parser of {@code host[:port]}, behind both a policy's rules and a proxy's requests.
 *
 * @param host lower case with no trailing dot, or an address in its shortest form, unbracketed
 * @param address set for an IP literal
 * @param port {@link #NO_PORT} when none was given
 */
public record Authority(String host, @Nullable InetAddress address, int port) {
  static final int NO_PORT = 0;
  private static final int MAX_NAME = 253;
  private static final Pattern PORT = Pattern.compile("[0-9]{1,5}");
  private static final Pattern IPV6 = Pattern.compile("[0-9a-fA-F:.]{2,45}");
  private static final Pattern LABEL = Pattern.compile("(?!-)[a-z0-9_-]{1,63}(?<!-)");
  private static final Pattern NUMBER = Pattern.compile("[0-9]+|0x[0-9a-f]*");

  /** Parses {@code text}; an error names {@code entry}, the whole of what the user wrote. */
  static Authority parse(String text, String entry) {
    if (text.contains("://") || text.indexOf('/') >= 0) {
      throw invalid(entry, "give only the host and an optional port, with no scheme or path");
    }
    if (text.startsWith("[")) {
      int close = text.indexOf(']');
      String rest = close < 0 ? "" : text.substring(close + 1);
      if (close < 0 || !(rest.isEmpty() || rest.startsWith(":"))) {
        throw invalid(entry, "write an IPv6 address as [address] or [address]:port");
      }
      return ipv6(text.substring(1, close), port(rest, entry), entry);
    }
    int colon = text.indexOf(':');
    if (colon != text.lastIndexOf(':')) {
      throw invalid(entry, "it has several colons; put an IPv6 address in brackets");
    }
    return colon < 0
        ? name(text, NO_PORT, entry)
        : name(text.substring(0, colon), port(text.substring(colon), entry), entry);
  }

  static IllegalArgumentException invalid(String entry, String remedy) {
    return new IllegalArgumentException("Invalid host " + Text.quoted(entry) + ": " + remedy);
  }

  private static int port(String colonAndDigits, String entry) {
    if (colonAndDigits.isEmpty()) {
      return NO_PORT;
    }
    // Integer.parseInt alone accepts a sign and digits of other scripts.
    String digits = colonAndDigits.substring(1);
    return checkPort(PORT.matcher(digits).matches() ? Integer.parseInt(digits) : -1, entry);
  }

  static int checkPort(int port, String entry) {
    if (port < 1 || port > 65_535) {
      throw invalid(entry, "the port must be a number from 1 to 65535");
    }
    return port;
  }

  private static Authority ipv6(String text, int port, String entry) {
    if (!IPV6.matcher(text).matches() || !text.contains(":")) {
      throw invalid(entry, "brackets hold an IPv6 address, with no zone");
    }
    return literal(text, port, entry, "that is not an IPv6 address");
  }

  private static Authority literal(String text, int port, String entry, String remedy) {
    if (!InetAddresses.isInetAddress(text)) {
      throw invalid(entry, remedy);
    }
    // An IPv4-mapped address comes back as IPv4, so that one rule covers both spellings.
    InetAddress address = InetAddresses.forString(text);
    return new Authority(InetAddresses.toAddrString(address), address, port);
  }

  private static Authority name(String text, int port, String entry) {
    if (!text.chars().allMatch(c -> c < 0x80)) {
      throw invalid(entry, "write an international name in its xn-- form");
    }
    String name =
        Ascii.toLowerCase(text.endsWith(".") ? text.substring(0, text.length() - 1) : text);
    if (name.isEmpty() || name.length() > MAX_NAME) {
      throw invalid(entry, "a name has 1 to " + MAX_NAME + " characters");
    }
    String[] labels = name.split("\\.", -1);
    for (String label : labels) {
      if (!LABEL.matcher(label).matches()) {
        throw invalid(
            entry, "each part of a name is 1 to 63 letters, digits, underscores or inner hyphens");
      }
    }
    // Resolvers disagree on what 0177.1 or 0x7f000001 means, so only a plain dotted quad passes.
    return NUMBER.matcher(labels[labels.length - 1]).matches()
        ? literal(name, port, entry, "write an IPv4 address as four plain decimal numbers")
        : new Authority(name, null, port);
  }

  boolean isLoopback() {
    return address == null ? host.equals("localhost") : address.isLoopbackAddress();
  }

  @Override
  public String toString() {
    String shown = address instanceof Inet6Address ? "[" + host + "]" : host;
    return port == NO_PORT ? shown : shown + ":" + port;
  }
}

package dev.fence4j.proxy.internal.rules;

import dev.fence4j.internal.net.PrivateRanges;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of address that an allowed name may not lead to. The first that matches applies. */
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable.
public enum AddressClass {
  // First, because most lie inside a wider class, and a private range must not open them.
  METADATA("a cloud metadata", PrivateRanges.METADATA.toArray(String[]::new)),
  LOOPBACK("a loopback", "127.0.0.0/8", "::1"),
  UNSPECIFIED("an unspecified", "0.0.0.0/8", "::"),
  LINK_LOCAL("a link-local", "169.254.0.0/16", "fe80::/10"),
  MULTICAST("a multicast or broadcast", "224.0.0.0/4", "255.255.255.255", "ff00::/8"),
  PRIVATE("a private", PrivateRanges.ALL.toArray(String[]::new));

  /** NAT64, and the translated form of RFC 2765: the last four bytes are an IPv4 address. */
  private static final List<AddressRange> TRANSLATED =
      List.of(AddressRange.parse("64:ff9b::/96"), AddressRange.parse("::ffff:0:0:0/96"));

  /**
   * A site picks its own NAT64 prefix in this block. With any length but /96, an address ends in
   * three zero bytes (RFC 6052).
   */
  private static final AddressRange LOCAL_NAT64 = AddressRange.parse("64:ff9b:1::/48");

  private final String adjective;
  private final List<AddressRange> ranges;

  AddressClass(String adjective, String... ranges) {
    this.adjective = adjective;
    this.ranges = Stream.of(ranges).map(AddressRange::parse).toList();
  }

  /** Null for a public address. */
  static @Nullable AddressClass of(InetAddress address) {
    for (AddressClass kind : values()) {
      if (kind.ranges.stream().anyMatch(range -> range.contains(address))) {
        return kind;
      }
    }
    return null;
  }

  /** The address, and each IPv4 address that a gateway would deliver it to. */
  static List<InetAddress> withEmbedded(InetAddress address) {
    if (!(address instanceof Inet6Address v6)) {
      return List.of(address);
    }
    List<InetAddress> forms = new ArrayList<>(List.of(v6));
    if (InetAddresses.hasEmbeddedIPv4ClientAddress(v6)) {
      forms.add(InetAddresses.getEmbeddedIPv4ClientAddress(v6));
    }
    int last = ByteBuffer.wrap(v6.getAddress()).getInt(12);
    // A 6to4 site may use ISATAP inside, so one address can hold two.
    if (InetAddresses.isIsatapAddress(v6)
        || TRANSLATED.stream().anyMatch(range -> range.contains(v6))
        || (LOCAL_NAT64.contains(v6) && (last & 0xffffff) != 0)) {
      forms.add(InetAddresses.fromInteger(last));
    }
    return forms;
  }

  public static AddressRange privateRange(String cidr) {
    AddressRange range = AddressRange.parse(cidr);
    if (PRIVATE.ranges.stream().noneMatch(block -> block.contains(range))) {
      throw new IllegalArgumentException(
          "Invalid private range \""
              + cidr
              + "\": give a part of a private block such as 10.0.0.0/8 or fc00::/7,"
              + " or list one address with allowHost");
    }
    return range;
  }

  String description() {
    return adjective + " address";
  }
}

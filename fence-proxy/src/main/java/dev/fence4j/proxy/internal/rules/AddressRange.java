package dev.fence4j.proxy.internal.rules;

import dev.fence4j.shaded.guava.net.InetAddresses;
import java.math.BigInteger;
import java.net.InetAddress;

/** A CIDR block: the {@code bits}-bit addresses whose first {@code length} are {@code prefix}. */
public record AddressRange(BigInteger prefix, int length, int bits) {
  /** Parses {@code address/length}, or a lone address. */
  public static AddressRange parse(String text) {
    int slash = text.indexOf('/');
    String address = slash < 0 ? text : text.substring(0, slash);
    if (address.matches("[0-9a-fA-F:.]+") && InetAddresses.isInetAddress(address)) {
      byte[] bytes = InetAddresses.forString(address).getAddress();
      int bits = bytes.length * 8;
      String digits = slash < 0 ? Integer.toString(bits) : text.substring(slash + 1);
      if (digits.matches("[0-9]{1,3}") && Integer.parseInt(digits) <= bits) {
        int length = Integer.parseInt(digits);
        return new AddressRange(new BigInteger(1, bytes).shiftRight(bits - length), length, bits);
      }
    }
    throw new IllegalArgumentException(
        "Invalid address range \"" + text + "\": write it as 10.20.0.0/16 or fd12:3456::/32");
  }

  public boolean contains(InetAddress address) {
    byte[] bytes = address.getAddress();
    return contains(new AddressRange(new BigInteger(1, bytes), bytes.length * 8, bytes.length * 8));
  }

  boolean contains(AddressRange other) {
    return bits == other.bits
        && length <= other.length
        && other.prefix.shiftRight(other.length - length).equals(prefix);
  }
}

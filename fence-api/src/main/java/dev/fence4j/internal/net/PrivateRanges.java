package dev.fence4j.internal.net;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.guava.net.InetAddresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The networks that an allowed name must not lead into, whichever proxy resolves it. */
public final class PrivateRanges {
  public static final List<String> ALL =
      Text.words(
          """
          10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15
          240.0.0.0/4 fc00::/7 fec0::/10 64:ff9b:1::/48
          """);

  /** Where clouds hand out a machine's credentials. */
  public static final List<String> METADATA =
      Text.words(
          """
          169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::/32
          fd20:ce::254
          """);

  private PrivateRanges() {}

  /**
   * Whether the address is link-local, or one of {@link #METADATA}. A gateway delivers some IPv6
   * addresses to an IPv4 address that they embed.
   */
  public static boolean mayHoldCredentials(InetAddress address) {
    List<InetAddress> forms = new ArrayList<>(List.of(address));
    if (address instanceof Inet6Address v6) {
      forms.add(InetAddresses.fromInteger(ByteBuffer.wrap(v6.getAddress()).getInt(12)));
      if (InetAddresses.hasEmbeddedIPv4ClientAddress(v6)) {
        forms.add(InetAddresses.getEmbeddedIPv4ClientAddress(v6));
      }
    }
    return forms.stream().anyMatch(PrivateRanges::isLinkLocalOrMetadata);
  }

  private static boolean isLinkLocalOrMetadata(InetAddress address) {
    String text = InetAddresses.toAddrString(address);
    return address.isLinkLocalAddress()
        || METADATA.stream()
            .anyMatch(
                entry ->
                    entry.endsWith("::/32")
                        ? text.startsWith(entry.replace(":/32", ""))
                        : text.equals(entry));
  }
}

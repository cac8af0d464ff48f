package dev.fence4j.linux.supervisor.report;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Reads the question of a DNS query (RFC 1035). The child chose its bytes. */
final class DnsQuery {
  private static final int HEADER = 12;
  private static final int MAX_NAME = 253;
  private static final int TYPE_A = 1;
  private static final int TYPE_AAAA = 28;

  /** The bit that marks a response, and the opcode. All are 0 in a plain query. */
  private static final int KIND = 0xf8;

  private static final Pattern LABEL = Pattern.compile("[\\w-]{1,63}");

  private DnsQuery() {}

  /** The host whose address is asked for, in lower case. Empty for any other datagram. */
  static Optional<String> hostIn(ByteBuffer datagram) {
    int size = datagram.capacity();
    if (size <= HEADER || (datagram.get(2) & KIND) != 0 || number(datagram, 4) != 1) {
      return Optional.empty();
    }
    StringJoiner name = new StringJoiner(".");
    int at = HEADER;
    while (datagram.get(at) != 0) {
      int length = Byte.toUnsignedInt(datagram.get(at++));
      if (at + length >= size) {
        return Optional.empty();
      }
      String label = ISO_8859_1.decode(datagram.slice(at, length)).toString();
      if (!LABEL.matcher(label).matches() || name.add(label).length() > MAX_NAME) {
        return Optional.empty();
      }
      at += length;
    }
    int type = at + 2 < size ? number(datagram, at + 1) : 0;
    return name.length() > 0 && (type == TYPE_A || type == TYPE_AAAA)
        ? Optional.of(name.toString().toLowerCase(Locale.ROOT))
        : Optional.empty();
  }

  private static int number(ByteBuffer bytes, int at) {
    return Byte.toUnsignedInt(bytes.get(at)) << 8 | Byte.toUnsignedInt(bytes.get(at + 1));
  }
}

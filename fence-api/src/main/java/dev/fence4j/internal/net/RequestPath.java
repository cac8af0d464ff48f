package dev.fence4j.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The path of a request, without its query, as each kind of server reads it.
 *
 * @param readings lists of decoded segments. Servers differ on whether an escaped slash parts
 *     segments, and a server behind another may take an escaped {@code ?} or {@code #} as the end.
 */
public record RequestPath(List<List<String>> readings) {
  private static final Pattern RAW = Pattern.compile("/[!-~&&[^#?]]*");
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern UNCLEAR = Pattern.compile("[\\\\;%\\p{Cc}\\x{FFFD}]|//");
  private static final Pattern DOTS = Pattern.compile("/[. ]+(?=[/?#]|$)");

  /**
   * Reads a path as it was sent.
   *
   * @throws IllegalArgumentException if servers could read it in ways that no rule can cover; the
   *     message is the reason alone
   */
  public static RequestPath parse(String raw) {
    if (!RAW.matcher(raw).matches() || BROKEN_ESCAPE.matcher(raw).find()) {
      throw new IllegalArgumentException("it is not a path in printable ASCII with whole escapes");
    }
    // Some servers fold look-alikes, such as the full-width dot, before they resolve a path.
    String decoded = decode(raw);
    String folded = Normalizer.normalize(decoded, Normalizer.Form.NFKC);
    if (DOTS.matcher(folded).find()) {
      throw new IllegalArgumentException("it has a segment of dots");
    }
    if (UNCLEAR.matcher(folded).find()) {
      throw new IllegalArgumentException(
          "it has an empty segment, a backslash, a semicolon, a control character, broken UTF-8 or"
              + " an escaped percent sign");
    }
    List<List<String>> readings = new ArrayList<>();
    readings.add(segments(raw).stream().map(RequestPath::decode).toList());
    readings.add(segments(decoded));
    readings.add(segments(decoded.split("[?#]", 2)[0]));
    return new RequestPath(readings.stream().distinct().toList());
  }

  private static List<String> segments(String path) {
    return List.of(path.substring(1).split("/", -1));
  }

  private static String decode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }
}

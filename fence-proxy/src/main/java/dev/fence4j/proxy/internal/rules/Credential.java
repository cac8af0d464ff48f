package dev.fence4j.proxy.internal.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.internal.net.KeyText;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The value of a header that holds a stand-in, and no other credential. */
public final class Credential {
  /** As in {@code T}, {@code Bearer T} and {@code Token token="T"}. */
  private static final Pattern TOKEN =
      Pattern.compile("((?:[A-Za-z-]{1,20} +)?(?:[A-Za-z_-]{1,20}=)?(\"?))([^\" ]+)\\2");

  private static final Pattern BASIC = Pattern.compile("(?i)(basic +)([A-Za-z0-9+/]+=*)");

  /** The longest filler in use is {@code x-oauth-basic}. Anything longer could be a key. */
  private static final int LONGEST_FILLER = 15;

  private final String before;
  private final List<String> parts;
  private final String after;
  private final boolean isBasic;

  /** The keys whose stand-ins it holds. */
  public final List<BoundaryKey> keys;

  private Credential(
      String before, List<String> parts, String after, boolean isBasic, List<BoundaryKey> all) {
    this.before = before;
    this.parts = parts;
    this.after = after;
    this.isBasic = isBasic;
    keys = all.stream().filter(key -> parts.contains(key.standIn)).toList();
  }

  /** Empty if the value holds anything that could be a credential but is none of these keys'. */
  public static Optional<Credential> read(String value, List<BoundaryKey> all) {
    Matcher token = TOKEN.matcher(value);
    if (token.matches() && isStandIn(token.group(3), all)) {
      return Optional.of(
          new Credential(token.group(1), List.of(token.group(3)), token.group(2), false, all));
    }
    Matcher basic = BASIC.matcher(value);
    if (!basic.matches()) {
      return Optional.empty();
    }
    List<String> halves;
    try {
      halves =
          List.of(new String(Base64.getDecoder().decode(basic.group(2)), ISO_8859_1).split(":", 2));
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
    String user = halves.get(0);
    String password = halves.size() > 1 ? halves.get(1) : "";
    // Servers take the key from either half, so a stand-in in one must not excuse a key in the
    // other.
    boolean isOurs =
        isStandIn(password, all)
            ? isStandIn(user, all) || !looksLikeKey(user)
            : isStandIn(user, all) && password.length() <= LONGEST_FILLER;
    return isOurs
        ? Optional.of(new Credential(basic.group(1), halves, "", true, all))
        : Optional.empty();
  }

  /** Whether it is a well-known kind of key, and too long for a name that happens to start so. */
  public static boolean looksLikeKey(String text) {
    return text.length() > LONGEST_FILLER && !KeyText.publicPrefix(text).isEmpty();
  }

  public static boolean isStandIn(String text, List<BoundaryKey> all) {
    return all.stream().anyMatch(key -> key.standIn.equals(text));
  }

  /** The header's value, with these in place of the stand-ins that they are listed under. */
  public String with(Map<String, String> values) {
    String text =
        parts.stream()
            .map(part -> values.getOrDefault(part, part))
            .collect(Collectors.joining(":"));
    return before
        + (isBasic ? Base64.getEncoder().encodeToString(text.getBytes(ISO_8859_1)) : text)
        + after;
  }
}

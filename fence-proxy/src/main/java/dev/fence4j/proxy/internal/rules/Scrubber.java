package dev.fence4j.proxy.internal.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/**
 * Finds keys' values in what an origin sends, and overwrites them with text of the same length, so
 * that no length in the message changes. Immutable.
 */
public final class Scrubber {
  /**
   * How many bytes {@link #undecided} compares: enough to make a chance match rare, and too few to
   * help a child guess a key.
   */
  private static final int KNOWN_START = 3;

  private static final int PAIRS = 1 << 12;

  private static final class Form {
    final byte[] secret;
    final byte[] replacement;

    Form(String secret, String standIn) {
      this.secret = secret.getBytes(ISO_8859_1);
      boolean fits = standIn.length() == secret.length();
      replacement = (fits ? standIn : "*".repeat(secret.length())).getBytes(ISO_8859_1);
    }
  }

  /** The longest first, so that a value which starts with another is taken out whole. */
  private final List<Form> forms = new ArrayList<>();

  /**
   * The search is Wu and Manber's. A window as long as the shortest form moves over the text, and
   * its last two bytes say how far it can move without passing the start of a form.
   */
  private final int window;

  private final byte[] shifts = new byte[PAIRS];
  private final Map<Integer, List<Form>> byLastPair = new HashMap<>();
  private final boolean[] mayBeInKey = new boolean[256];

  /** Takes at least one value, each with its stand-in. */
  public Scrubber(Map<String, String> standInsByValue) {
    Map<String, String> all = new LinkedHashMap<>();
    standInsByValue.forEach(
        (value, standIn) -> {
          List<String> secrets = spellings(value);
          List<String> replacements = spellings(standIn);
          for (int i = 0; i < secrets.size(); i++) {
            all.putIfAbsent(secrets.get(i), replacements.get(i));
          }
        });
    all.forEach((secret, standIn) -> forms.add(new Form(secret, standIn)));
    forms.sort(Comparator.comparingInt(form -> -form.secret.length));
    window = Math.min(forms.get(forms.size() - 1).secret.length, Byte.MAX_VALUE);
    Arrays.fill(shifts, (byte) (window - 1));
    for (Form form : forms) {
      for (int end = 1; end < window; end++) {
        int pair = pair(form.secret, end);
        shifts[pair] = (byte) Math.min(shifts[pair], window - 1 - end);
      }
      byLastPair
          .computeIfAbsent(pair(form.secret, window - 1), pair -> new ArrayList<>())
          .add(form);
    }
    // Not only the characters that the values have, which a child could then find out.
    Arrays.fill(mayBeInKey, '!', '~' + 1, true);
    mayBeInKey[' '] = standInsByValue.keySet().stream().anyMatch(value -> value.contains(" "));
  }

  /** As it is, as JSON and URLs escape it, and at each offset in Base64, as in a Basic login. */
  private static List<String> spellings(String value) {
    String json = value.replace("\\", "\\\\").replace("\"", "\\\"");
    List<String> all = new ArrayList<>(List.of(value, json, json.replace("/", "\\/")));
    all.add(URLEncoder.encode(value, ISO_8859_1));
    for (String hex : List.of("x", "X")) {
      // What the encoders of RFC 3986, Python, Java and JavaScript leave as it is.
      for (String kept : List.of("-_.~", "-_.~/", "-_.*", "-_.~*!'()")) {
        all.add(
            escaped(
                value, c -> !Character.isLetterOrDigit(c) && kept.indexOf(c) < 0, "%%%02" + hex));
      }
      // What Gson, .NET and Go escape so that JSON is safe in HTML.
      for (String unsafe : List.of("<>&'=", "<>&'+`", "<>&")) {
        all.add(escaped(json, c -> unsafe.indexOf(c) >= 0, "\\u%04" + hex));
      }
    }
    for (int offset = 0; offset < 3; offset++) {
      byte[] bytes = ("x".repeat(offset) + value).getBytes(ISO_8859_1);
      for (Base64.Encoder encoder : List.of(Base64.getEncoder(), Base64.getUrlEncoder())) {
        // Only the characters that depend on the value alone.
        all.add(
            encoder.encodeToString(bytes).substring((offset * 8 + 5) / 6, bytes.length * 8 / 6));
      }
    }
    return all;
  }

  private static String escaped(String text, IntPredicate isEscaped, String format) {
    return text.chars()
        .mapToObj(c -> isEscaped.test(c) ? format.formatted(c) : Character.toString(c))
        .collect(Collectors.joining());
  }

  private static int pair(byte[] bytes, int end) {
    return ((bytes[end - 1] << 6) ^ bytes[end]) & (PAIRS - 1);
  }

  /** Overwrites each value that lies whole in the range. */
  public void scrub(byte[] text, int from, int to) {
    for (int end = from + window - 1; end < to; ) {
      int pair = pair(text, end);
      int shift = shifts[pair];
      end +=
          shift > 0
              ? shift
              : replaceAt(text, end - window + 1, to, byLastPair.getOrDefault(pair, List.of()));
    }
  }

  /** Returns how far the window may move. */
  private static int replaceAt(byte[] text, int start, int to, List<Form> candidates) {
    for (Form form : candidates) {
      int length = form.secret.length;
      if (length <= to - start
          && Arrays.equals(text, start, start + length, form.secret, 0, length)) {
        System.arraycopy(form.replacement, 0, text, start, length);
        return length;
      }
    }
    return 1;
  }

  /** The text, which has one byte for each character, without the values. */
  public String scrub(String text) {
    byte[] bytes = text.getBytes(ISO_8859_1);
    scrub(bytes, 0, bytes.length);
    return new String(bytes, ISO_8859_1);
  }

  /**
   * How many bytes at the end of the range could begin a value, and so must wait for more.
   *
   * <p>Only a form's first bytes are compared. A child can see which bytes arrive late, so an exact
   * comparison would let it guess a key one byte after another, from a host that echoes its
   * guesses.
   */
  public int undecided(byte[] text, int from, int to) {
    int first = to;
    while (first > from
        && to - first + 1 < forms.get(0).secret.length
        && mayBeInKey[text[first - 1] & 0xff]) {
      first--;
    }
    for (int start = first; start < to; start++) {
      int compared = Math.min(to - start, KNOWN_START);
      for (Form form : forms) {
        if (to - start < form.secret.length
            && form.secret[0] == text[start]
            && Arrays.equals(text, start, start + compared, form.secret, 0, compared)) {
          return to - start;
        }
      }
    }
    return 0;
  }
}

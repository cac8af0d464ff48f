package dev.fence4j.internal.net;

import dev.fence4j.internal.util.Text;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a key's value may be, and what stands in for it. */
public final class KeyText {
  /** A shorter value would occur in responses by chance, and scrubbing would damage them. */
  private static final int SHORTEST = 6;

  private static final int LONGEST = 8_192;

  /** At least this many characters of a stand-in are random, so that it cannot be guessed. */
  private static final int LEAST_RANDOM = 12;

  private static final int LEAST_HEX = 24;

  /** Clients choose what to do by these, and they are no secret. A longer one comes first. */
  private static final List<String> PUBLIC_PREFIXES =
      Text.words(
"""
sk-ant-api03- sk-ant-oat01- sk-ant-admin01- sk-ant- sk-or-v1- sk-proj- sk-svcacct- sk- sk_live_
sk_test_ rk_live_ rk_test_ github_pat_ ghp_ gho_ ghu_ ghs_ ghr_ glpat- npm_ pypi- hf_ gsk_ xai-
xoxb- xoxp- AIza
""");

  private static final String HEX = "0123456789abcdef";
  private static final String ALPHANUMERIC = HEX + "ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

  /** A value that needs no thread to be asked for. */
  public static final class Fixed implements Supplier<String> {
    private final String value;

    public Fixed(String variable, @Nullable String value) {
      this.value = check(variable, value);
    }

    @Override
    public String get() {
      return value;
    }
  }

  private KeyText() {}

  /** What a well-known kind of key starts with, or nothing. */
  public static String publicPrefix(String value) {
    return PUBLIC_PREFIXES.stream().filter(value::startsWith).findFirst().orElse("");
  }

  /** Returns the value, or throws {@link IllegalArgumentException} without quoting it. */
  public static String check(String variable, @Nullable String value) {
    String problem;
    if (value == null || value.isEmpty()) {
      problem = "it has no value; set one, or leave the key out";
    } else if (!value.equals(value.strip())) {
      problem = "its value starts or ends with a space or a line break; remove that";
    } else if (!value.chars().allMatch(c -> c >= ' ' && c <= '~')) {
      problem = "its value has a control character, or one outside ASCII; copy it again";
    } else if (value.length() < SHORTEST || value.length() > LONGEST) {
      problem = "its value must have " + SHORTEST + " to " + LONGEST + " characters";
    } else {
      return value;
    }
    throw new IllegalArgumentException("Invalid key " + variable + ": " + problem);
  }

  /**
   * The text with each value replaced by its stand-in. The longest goes first, because replacing a
   * value that is part of another would leave the rest of that one in view.
   */
  public static String hide(String text, Map<String, String> standInByValue) {
    List<Map.Entry<String, String>> keys = new ArrayList<>(standInByValue.entrySet());
    keys.removeIf(key -> key.getKey().isEmpty());
    keys.sort(Comparator.comparingInt(key -> -key.getKey().length()));
    String hidden = text;
    for (Map.Entry<String, String> key : keys) {
      hidden = hidden.replace(key.getKey(), key.getValue());
    }
    return hidden;
  }

  /**
   * A random text with the value's public prefix and its length, in hex if the rest is. A short
   * value gets a longer one.
   */
  public static String standInFor(String value) {
    String prefix = publicPrefix(value);
    String secret = value.substring(prefix.length());
    boolean isHex =
        secret.length() >= LEAST_HEX && secret.chars().allMatch(c -> HEX.indexOf(c) >= 0);
    String alphabet = isHex ? HEX : ALPHANUMERIC;
    StringBuilder standIn = new StringBuilder(prefix);
    new SecureRandom()
        .ints(Math.max(secret.length(), LEAST_RANDOM), 0, alphabet.length())
        .forEach(index -> standIn.append(alphabet.charAt(index)));
    return standIn.toString();
  }
}

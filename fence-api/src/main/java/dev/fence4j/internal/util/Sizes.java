package dev.fence4j.internal.util;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a size as people type it. */
public final class Sizes {
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?(?:([kmgt])i?)?b?");

  private Sizes() {}

  /** Bytes, or a number with {@code k}, {@code m}, {@code g} or {@code t} for powers of 1,024. */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (size.matches()) {
      int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
      BigDecimal bytes =
          new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
      if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) < 0) {
        return bytes.longValue();
      }
    }
    throw new IllegalArgumentException(
        "Invalid size "
            + Text.quoted(text)
            + ": write bytes, or a number with k, m or g, as in 512m");
  }
}

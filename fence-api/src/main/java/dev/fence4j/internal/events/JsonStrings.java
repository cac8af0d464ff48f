package dev.fence4j.internal.events;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Takes the strings out of a line of JSON, where an agent's transcript keeps its tools' errors. It
 * checks no structure, so that a cut line or one line of an indented document also yields them.
 */
final class JsonStrings {
  private static final Pattern START = Pattern.compile("\\s*+(?:[\\[{]\\s*+)*+\"");

  private JsonStrings() {}

  static boolean looksLikeJson(String line) {
    return START.matcher(line).lookingAt();
  }

  /** Each string is shorter than the line, so reading the strings in turn comes to an end. */
  static List<String> in(String line) {
    List<String> strings = new ArrayList<>();
    int at = line.indexOf('"');
    while (at >= 0) {
      StringBuilder string = new StringBuilder();
      at++;
      while (at < line.length() && line.charAt(at) != '"') {
        at = append(line, at, string);
      }
      strings.add(string.toString());
      at = line.indexOf('"', at + 1);
    }
    return strings;
  }

  /** Appends the character or escape at {@code at}, and returns the index after it. */
  private static int append(String line, int at, StringBuilder string) {
    if (line.charAt(at) != '\\' || at + 1 == line.length()) {
      string.append(line.charAt(at));
      return at + 1;
    }
    char escape = line.charAt(at + 1);
    if (escape == 'u'
        && at + 6 <= line.length()
        && line.substring(at + 2, at + 6).chars().allMatch(HexFormat::isHexDigit)) {
      string.append((char) HexFormat.fromHexDigits(line, at + 2, at + 6));
      return at + 6;
    }
    int control = "nrtbf".indexOf(escape);
    string.append(control < 0 ? escape : "\n\r\t\b\f".charAt(control));
    return at + 2;
  }
}

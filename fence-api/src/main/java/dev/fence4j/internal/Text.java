package dev.fence4j.internal;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Keeps untrusted text as text, wherever it is shown or written. */
public final class Text {
  private static final int MAX_QUOTED = 300;
  private static final Pattern PLAIN_WORD = Pattern.compile("[A-Za-z0-9_./:,@+-]+");

  private Text() {}

  /** Escapes what would move a terminal's cursor, forge a log line or reorder the text. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (Character.isISOControl(c) || Character.getType(c) == Character.FORMAT) {
        out.append(String.format("\\u%04x", (int) c));
      } else {
        out.append(c);
      }
    }
    return out.toString();
  }

  /** An entry as an error message names it: quoted, printable and of bounded length. */
  public static String quoted(Object entry) {
    String text = entry.toString();
    String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return '"' + printable(shown) + '"';
  }

  /** One word for a POSIX shell. */
  public static String shellWord(String word) {
    return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  public static String shellWords(List<String> words) {
    return words.stream().map(Text::shellWord).collect(Collectors.joining(" "));
  }
}

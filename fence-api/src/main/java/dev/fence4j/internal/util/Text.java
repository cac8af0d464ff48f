package dev.fence4j.internal.util;

import dev.fence4j.shaded.guava.hash.Hashing;
import java.util.HexFormat;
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
    for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
      int point = text.codePointAt(i);
      switch (Character.getType(point)) {
        case Character.CONTROL,
            Character.FORMAT,
            Character.SURROGATE,
            Character.LINE_SEPARATOR,
            Character.PARAGRAPH_SEPARATOR -> {
          for (char unit : Character.toChars(point)) {
            out.append("\\u").append(HexFormat.of().toHexDigits(unit));
          }
        }
        default -> out.appendCodePoint(point);
      }
    }
    return out.toString();
  }

  /** Appends a title and its indented lines, all printable; with no lines, nothing. */
  public static void section(StringBuilder out, String title, List<?> lines) {
    if (!lines.isEmpty()) {
      out.append(printable(title)).append(":\n");
      lines.forEach(line -> out.append("  ").append(printable(line.toString())).append('\n'));
    }
  }

  /** An entry as an error message names it: quoted, printable and of bounded length. */
  public static String quoted(Object entry) {
    String text = entry.toString();
    String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return '"' + printable(shown) + '"';
  }

  /** The SHA-256 of the bytes, in lower-case hex. */
  public static String sha256(byte[] bytes) {
    return Hashing.sha256().hashBytes(bytes).toString();
  }

  /** The words of a table that is written as text. */
  public static List<String> words(String table) {
    return List.of(table.strip().split("\\s+"));
  }

  /** One word for a POSIX shell. */
  public static String shellWord(String word) {
    return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  public static String shellWords(List<String> words) {
    return words.stream().map(Text::shellWord).collect(Collectors.joining(" "));
  }
}

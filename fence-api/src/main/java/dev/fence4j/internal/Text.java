package dev.fence4j.internal;

/** Makes untrusted text safe to show. */
public final class Text {
  private static final int MAX_QUOTED = 300;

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
}

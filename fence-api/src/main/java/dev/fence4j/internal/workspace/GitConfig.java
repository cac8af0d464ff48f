package dev.fence4j.internal.workspace;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a git configuration file by the grammar of git-config(1). Where git would give up, this
 * notes that and goes on with the next line, since a search for denies must miss nothing.
 */
public final class GitConfig {
  /**
   * One variable.
   *
   * @param key in lower case, with {@code *} for any subsection, as in {@code includeif.*.path}
   */
  public record Setting(String key, String value) {}

  /**
   * A section's header or one of its variables, and the part of the text that it takes.
   *
   * @param section in lower case, then a dot and any subsection
   * @param name as it was written; empty for the header
   * @param value null for a variable that stands alone, which means true
   */
  public record Line(String section, String name, @Nullable String value, int start, int end) {
    /** The key as {@code git config --list} prints it. */
    public String key() {
      return section + "." + name.toLowerCase(Locale.ROOT);
    }

    /** The key as a {@link Setting} has it. */
    public String pattern() {
      int dot = section.indexOf('.');
      return dot < 0 ? key() : section.substring(0, dot) + ".*." + name.toLowerCase(Locale.ROOT);
    }
  }

  private static final char LINE_END = '\n';

  /** git skips a byte-order mark, here as text and as bytes. */
  private static final List<String> MARKS = List.of("\uFEFF", "\u00EF\u00BB\u00BF");

  private final String text;
  private final List<Line> lines = new ArrayList<>();
  private boolean wellFormed = true;
  private int at;

  public GitConfig(String text) {
    this.text = text;
    MARKS.stream().filter(text::startsWith).forEach(mark -> at = mark.length());
    read();
  }

  public static List<Setting> parse(String text) {
    List<Setting> settings = new ArrayList<>();
    for (Line line : new GitConfig(text).lines) {
      if (!line.name().isEmpty()) {
        settings.add(new Setting(line.pattern(), Objects.requireNonNullElse(line.value(), "true")));
      }
    }
    return settings;
  }

  public List<Line> lines() {
    return lines;
  }

  public boolean isWellFormed() {
    return wellFormed;
  }

  private void read() {
    String section = "";
    while (at < text.length()) {
      int start = at;
      skipBlanks();
      if (peek() == '[') {
        section = header();
        skipBlanks();
        at += peek() == LINE_END ? 1 : 0;
        lines.add(new Line(section, "", null, start, Math.min(at, text.length())));
        continue;
      }
      String name = name();
      skipBlanks();
      String value = !name.isEmpty() && peek() == '=' ? value() : null;
      wellFormed &= peek() == LINE_END || (startsComment() && (name.isEmpty() || value != null));
      wellFormed &= name.isEmpty() || (!section.isEmpty() && Character.isLetter(name.charAt(0)));
      while (peek() != LINE_END) {
        at++;
      }
      at++;
      if (!name.isEmpty()) {
        lines.add(new Line(section, name, value, start, Math.min(at, text.length())));
      }
    }
  }

  private String header() {
    int start = ++at;
    while (isInName(peek()) || peek() == '.') {
      at++;
    }
    StringBuilder section = new StringBuilder(text.substring(start, at).toLowerCase(Locale.ROOT));
    wellFormed &= at > start;
    if (isBlank(peek())) {
      skipBlanks();
      wellFormed &= peek() == '"';
      section.append('.');
      for (at += peek() == '"' ? 1 : 0; peek() != '"' && peek() != LINE_END; at++) {
        at += peek() == '\\' ? 1 : 0;
        section.append(peek());
      }
      at += peek() == '"' ? 1 : 0;
    }
    wellFormed &= peek() == ']';
    at += peek() == ']' ? 1 : 0;
    return section.toString();
  }

  private String name() {
    int start = at;
    while (isInName(peek())) {
      at++;
    }
    return start == at ? "" : text.substring(start, at);
  }

  private String value() {
    StringBuilder value = new StringBuilder();
    int withoutTrailingBlanks = 0;
    boolean quoted = false;
    for (at++; peek() != LINE_END && (quoted || !startsComment()); at++) {
      char next = peek();
      if (!quoted && isBlank(next)) {
        if (!value.isEmpty()) {
          value.append(next);
        }
        continue;
      }
      if (next == '"') {
        quoted = !quoted;
      } else if (next == '\\') {
        at += text.startsWith("\r\n", at + 1) ? 2 : 1;
        wellFormed &= "\nntb\\\"".indexOf(peek()) >= 0;
        value.append(unescaped(peek()));
      } else {
        value.append(next);
      }
      withoutTrailingBlanks = value.length();
    }
    wellFormed &= !quoted;
    return value.substring(0, withoutTrailingBlanks);
  }

  private static String unescaped(char afterBackslash) {
    return switch (afterBackslash) {
      case LINE_END -> "";
      case 'n' -> "\n";
      case 't' -> "\t";
      case 'b' -> "\b";
      default -> String.valueOf(afterBackslash);
    };
  }

  private void skipBlanks() {
    while (isBlank(peek())) {
      at++;
    }
  }

  private boolean startsComment() {
    return peek() == '#' || peek() == ';';
  }

  private char peek() {
    return at < text.length() ? text.charAt(at) : LINE_END;
  }

  private static boolean isInName(char character) {
    return character == '-' || (character < 0x80 && Character.isLetterOrDigit(character));
  }

  private static boolean isBlank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
  }
}

package dev.fence4j.internal.workspace;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Reads a git configuration file by the grammar of git-config(1). Where git would give up, this
 * goes on with the next line, since whatever it finds only adds denies.
 */
final class GitConfig {
  /**
   * One variable that has a value.
   *
   * @param key in lower case, with {@code *} for any subsection, as in {@code includeif.*.path}
   */
  record Setting(String key, String value) {}

  private static final char LINE_END = '\n';

  private final String text;
  private int at;

  private GitConfig(String text) {
    // git skips a byte-order mark, which would otherwise hide the first section from us.
    this.text = (text.startsWith("\uFEFF") ? text.substring(1) : text).replace("\r\n", "\n");
  }

  static List<Setting> parse(String text) {
    return new GitConfig(text).settings();
  }

  private List<Setting> settings() {
    List<Setting> settings = new ArrayList<>();
    String section = "";
    while (at < text.length()) {
      if (isBlank(peek()) || peek() == LINE_END) {
        at++;
      } else if (peek() == '[') {
        section = header();
      } else {
        String name = name();
        skipBlanks();
        if (!name.isEmpty() && peek() == '=') {
          at++;
          settings.add(new Setting(section + "." + name, value()));
        }
        skipLine();
      }
    }
    return settings;
  }

  private String header() {
    at++;
    String section = name();
    boolean divided = peek() != ']';
    for (boolean quoted = false; peek() != LINE_END && (quoted || peek() != ']'); at++) {
      if (peek() == '"') {
        quoted = !quoted;
      } else if (peek() == '\\') {
        at++;
      }
    }
    at++;
    return divided ? section + ".*" : section;
  }

  private String name() {
    int start = at;
    while (Character.isLetterOrDigit(peek()) || peek() == '-') {
      at++;
    }
    return text.substring(start, at).toLowerCase(Locale.ROOT);
  }

  private String value() {
    StringBuilder value = new StringBuilder();
    int withoutTrailingBlanks = 0;
    for (boolean quoted = false; peek() != LINE_END; at++) {
      char next = peek();
      if (!quoted && (next == '#' || next == ';')) {
        break;
      }
      if (!quoted && isBlank(next)) {
        if (!value.isEmpty()) {
          value.append(next);
        }
        continue;
      }
      if (next == '"') {
        quoted = !quoted;
      } else if (next == '\\') {
        at++;
        value.append(unescaped(peek()));
      } else {
        value.append(next);
      }
      withoutTrailingBlanks = value.length();
    }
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

  private void skipLine() {
    while (peek() != LINE_END) {
      at++;
    }
  }

  private char peek() {
    return at < text.length() ? text.charAt(at) : LINE_END;
  }

  private static boolean isBlank(char character) {
    return character == ' ' || character == '\t' || character == '\r';
  }
}

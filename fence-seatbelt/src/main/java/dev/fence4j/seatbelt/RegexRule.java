package dev.fence4j.seatbelt;

import dev.fence4j.PathRule;
import dev.fence4j.internal.util.Text;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** A path rule by regular expression, in the syntax on which Seatbelt and Java agree. */
record RegexRule(PathRule.Kind kind, String source) {
  private static final String ESCAPE = "\\\\[\\p{Punct}&&[^<>`']]";
  private static final String PLAIN = "[^\\\\\\[\\]{}()|*+?^$.]";
  private static final Pattern TOKEN =
      Pattern.compile(ESCAPE + "|" + PLAIN + "|[.()|*+?]|\\[\\^?+[^\\\\\\[\\]&]+]");
  private static final Pattern LITERAL_START =
      Pattern.compile("\\^((?:" + ESCAPE + "|" + PLAIN + ")*/)(?![*+?])");
  private static final Pattern LINKED = Pattern.compile("^\\^(?:/private)?(?=/(?:tmp|var|etc)/)");
  private static final int MAX_LENGTH = 250;

  RegexRule {
    if (!source.startsWith("^/") || !source.endsWith("$")) {
      throw invalid(source, "start it with ^/ and end it with $");
    }
    if (source.length() > MAX_LENGTH || !Printer.canInline(source)) {
      throw invalid(source, "use at most " + MAX_LENGTH + " characters, and no control character");
    }
    checkSyntax(source);
  }

  private static void checkSyntax(String source) {
    String body = source.substring(1, source.length() - 1);
    Matcher token = TOKEN.matcher(body);
    String previous = "(";
    int depth = 0;
    for (int at = 0; at < body.length(); at = token.end()) {
      // Lazy and possessive repeats, and (?...), are Java's own.
      if (!token.region(at, body.length()).lookingAt()
          || ("*+?".contains(token.group()) && "(|*+?".contains(previous))) {
        String allowed = "text, escaped punctuation, dots, [classes], (groups), |, *, + and ?";
        throw invalid(source, "at character " + (at + 2) + ", use only " + allowed);
      }
      previous = token.group();
      depth += previous.equals("(") ? 1 : previous.equals(")") ? -1 : 0;
      if (previous.equals("|") && depth == 0) {
        throw invalid(source, "put the alternatives in a group, so that ^ and $ hold for each");
      }
    }
    try {
      Filter.Regex.of(source);
    } catch (PatternSyntaxException e) {
      throw invalid(source, e.getDescription());
    }
  }

  private static IllegalArgumentException invalid(String source, String remedy) {
    return new IllegalArgumentException(
        "Invalid path regex " + Text.quoted(source) + ": " + remedy);
  }

  /** The kernel sees {@code /tmp}, {@code /var} and {@code /etc} under {@code /private}. */
  Filter filter() {
    return Filter.Regex.of(LINKED.matcher(source).replaceFirst("^(/private)?"));
  }

  /** The deepest folder that the expression spells out. */
  Path folder() {
    Matcher start = LITERAL_START.matcher(source);
    return Path.of(start.lookingAt() ? start.group(1).replaceAll("\\\\(.)", "$1") : "/");
  }
}

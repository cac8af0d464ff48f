package dev.fence4j.config.internal.policy;

import dev.fence4j.config.internal.json.Malformed;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.util.Text;
import java.net.IDN;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a host as people type or paste it. */
public final class HostText {
  private static final int LONGEST = 1_000;
  private static final Pattern MARGINS = Pattern.compile("^[\\s\\p{Z}]+|[\\s\\p{Z}]+$");
  private static final Pattern URL =
      Pattern.compile("(?s)(?:[A-Za-z][A-Za-z0-9+.-]*:)?//(?:[^/]*@)?([^/?#]*).*");
  private static final Pattern ACCOUNT = Pattern.compile("(?s).*@([^/:]*).*");

  /** IDNA 2003 and 2008 send these to different domains, which may have different owners. */
  private static final Pattern AMBIGUOUS = Pattern.compile("[\u00DF\u1E9E\u03C2\u200C\u200D]");

  private HostText() {}

  /** Returns the entry in canonical form. */
  public static String parse(String entry) {
    if (entry.length() > LONGEST) {
      throw new Malformed("too long for a host", "give one name, with an optional :port");
    }
    String text = MARGINS.matcher(entry).replaceAll("");
    // Neither is quoted, since either may carry a password or a token.
    Matcher url = URL.matcher(text);
    if (url.matches()) {
      throw new Malformed("a URL where a host belongs", "write " + Text.quoted(url.group(1)));
    }
    Matcher account = ACCOUNT.matcher(text);
    if (account.matches()) {
      throw new Malformed("an account before the host", "write " + Text.quoted(account.group(1)));
    }
    try {
      return HostPattern.parse(text.chars().allMatch(c -> c < 0x80) ? text : ascii(text))
          .toString();
    } catch (IllegalArgumentException e) {
      throw Malformed.from(e);
    }
  }

  private static String ascii(String text) {
    if (AMBIGUOUS.matcher(text).find()) {
      throw new Malformed(
          "clients disagree on which domain " + Text.quoted(text) + " is",
          "write it in its xn-- form");
    }
    int port = text.indexOf(':') < 0 ? text.length() : text.indexOf(':');
    try {
      return IDN.toASCII(text.substring(0, port)) + text.substring(port);
    } catch (IllegalArgumentException e) {
      throw new Malformed(
          "invalid international name " + Text.quoted(text), "write it in its xn-- form");
    }
  }
}

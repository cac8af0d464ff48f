package dev.fence4j.proxy.internal.rules;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.fence4j.internal.net.Endpoint;

/** A rule given as a regular expression. RE2 keeps a client's choice of name from stalling it. */
public final class HostRegex {
  private final Pattern pattern;

  public HostRegex(String regex) {
    try {
      // Hosts arrive in lower case, so a deny written in capitals would otherwise never match.
      pattern = Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "Invalid host expression \""
              + regex
              + "\": "
              + e.getDescription()
              + "; use RE2 syntax, which has no look-around or back-reference",
          e);
    }
  }

  boolean matches(Endpoint endpoint) {
    return pattern.matches(endpoint.host()) || pattern.matches(endpoint.toString());
  }

  @Override
  public String toString() {
    return "/" + pattern.pattern() + "/";
  }
}

package dev.fence4j.internal.net;

import dev.fence4j.internal.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * One entry of {@code allowRequest}. Immutable.
 *
 * @param method in upper case, or {@code *}
 * @param path as it was written, from its first slash
 * @param segments the path's, decoded
 */
public record RequestRule(String method, HostPattern host, String path, List<String> segments) {
  private static final int LONGEST = 2_000;
  private static final Pattern METHOD = Pattern.compile("\\*|[A-Z][A-Z-]{0,31}");
  private static final String EXAMPLE = "as in GET api.example.org/repos/**";

  /** Throws {@link IllegalArgumentException} with the entry and the remedy. */
  public static RequestRule parse(String method, String hostAndPath) {
    int slash = hostAndPath.indexOf('/');
    // These are not quoted, since a URL or a query may carry a password or a token.
    if (hostAndPath.contains("://") || (slash > 0 && hostAndPath.lastIndexOf('@', slash) >= 0)) {
      throw new IllegalArgumentException(
          "Invalid request rule: leave out the scheme and any account, " + EXAMPLE);
    }
    if (hostAndPath.contains("?") || hostAndPath.length() > LONGEST) {
      throw new IllegalArgumentException(
          "Invalid request rule: it can have no query, and at most " + LONGEST + " characters");
    }
    String entry = method + " " + hostAndPath;
    String upper = method.toUpperCase(Locale.ROOT);
    if (!METHOD.matcher(upper).matches()) {
      throw invalid(entry, "start with one method or *, " + EXAMPLE);
    }
    if (upper.equals("TRACE") || upper.equals("CONNECT")) {
      throw invalid(entry, "that method is always refused; name another");
    }
    if (slash < 0) {
      throw invalid(entry, "it has no path; add /** for every path");
    }
    HostPattern host = HostPattern.parse(hostAndPath.substring(0, slash));
    String path = hostAndPath.substring(slash);
    List<String> segments;
    try {
      segments = RequestPath.parse(path).readings().get(0);
    } catch (IllegalArgumentException unclear) {
      throw invalid(entry, unclear.getMessage() + "; write the path as a client sends it");
    }
    if (segments.stream().anyMatch(part -> part.contains("*") && !part.matches("\\*\\*?"))) {
      throw invalid(entry, "* and ** stand for whole segments, " + EXAMPLE);
    }
    return new RequestRule(upper, host, path, segments);
  }

  /** Reads what {@link #toString} gives. */
  public static RequestRule parse(String entry) {
    List<String> words = words(entry);
    return parse(words.get(0), words.get(1));
  }

  /** The method and the rest, of an entry in a file or on the command line. */
  public static List<String> words(String entry) {
    List<String> words = List.of(entry.strip().split("\\s+", -1));
    if (words.size() != 2) {
      throw new IllegalArgumentException(
          "Invalid request rule: write a method, a space, and a host with a path, " + EXAMPLE);
    }
    return words;
  }

  /**
   * The rules for an entry of {@code allowRequest}. In place of a method it may have {@code
   * git-fetch} or {@code npm-install}, which stand for several.
   */
  public static List<RequestRule> expand(String method, String hostAndPath) {
    String base = hostAndPath.replaceFirst("/+$", "");
    List<RequestRule> rules = new ArrayList<>();
    switch (method.toLowerCase(Locale.ROOT)) {
      case "git-fetch" -> {
        if (!base.contains("/")) {
          throw invalid(method + " " + base, "name a repository, or add /** for every one");
        }
        String name = base.replaceFirst("\\.git$", "");
        for (String repository :
            base.endsWith("*") ? List.of(base) : List.of(name, name + ".git")) {
          rules.add(parse("GET", repository + "/info/refs"));
          rules.add(parse("POST", repository + "/git-upload-pack"));
        }
      }
      case "npm-install" -> {
        rules.add(parse("GET", base + "/**"));
        rules.add(parse("POST", base + "/-/npm/v1/security/**"));
      }
      default -> rules.add(parse(method, hostAndPath));
    }
    return rules;
  }

  private static IllegalArgumentException invalid(String entry, String remedy) {
    return new IllegalArgumentException(
        "Invalid request rule " + Text.quoted(entry) + ": " + remedy);
  }

  /** Whether a request to this rule's host matches, however a server reads its path. */
  public boolean matches(String requestMethod, RequestPath requestPath) {
    boolean methodMatches =
        method.equals("*")
            || method.equals(requestMethod)
            || (method.equals("GET") && requestMethod.equals("HEAD"));
    return methodMatches && requestPath.readings().stream().allMatch(this::matches);
  }

  /** Goes back only to the last {@code **}, so that no path can make it slow. */
  private boolean matches(List<String> asked) {
    int next = 0;
    int afterAny = -1;
    int retryAt = 0;
    for (int at = 0; at < asked.size(); ) {
      String pattern = next < segments.size() ? segments.get(next) : null;
      String segment = asked.get(at);
      if ("**".equals(pattern)) {
        afterAny = ++next;
        retryAt = at;
      } else if ("*".equals(pattern) ? !segment.isEmpty() : segment.equals(pattern)) {
        next++;
        at++;
      } else if (afterAny >= 0) {
        next = afterAny;
        at = ++retryAt;
      } else {
        return false;
      }
    }
    return segments.subList(next, segments.size()).stream().allMatch("**"::equals);
  }

  @Override
  public String toString() {
    return method + " " + host + path;
  }
}

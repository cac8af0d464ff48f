package dev.fence4j.agent.internal.settings;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises a secret in a tool's settings, by its name or by its form. */
public final class Secrets {
  /** The first group may end a longer word, as in {@code PGPASSWORD}. */
  private static final Pattern NAME =
      Pattern.compile(
          ".*(token|secret|passw(or)?d|passphrase|credential|apikey)s?"
              + "([a-z]*key|file|id|value)?\\d*(-.*)?"
              + "|(.*-)?(auth|authorization|pass|pwd?|pat|key|keyfile|otp|username|dsn|sig)(-.*)?");

  /** A UUID, or a long run of letters and digits that is no part of a path. */
  private static final Pattern LIKE_A_KEY =
      Pattern.compile(
          "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}"
              + "|(?<![/\\p{Alnum}])(?=\\p{Alpha}*\\d)(?=\\d*\\p{Alpha})\\p{Alnum}{20}");

  /** The name in {@code name=value}, {@code -Dname=value}, {@code name: value} or an option. */
  private static final Pattern GIVEN_NAME =
      Pattern.compile(
          "(?<![\\w.-])(?:-[DP])?([\\w.-]++)(?=[\"']?(?:\\s*=\\s*|:[\\s\"']+)\\S)"
              + "|(?<![^\\s\"'])--?([\\w.-]++)(?=\\s+[^\\s-])");

  /** A private key, or a URL's password with a slash in it, which {@link Urls} does not remove. */
  private static final Pattern OTHER_LOGIN =
      Pattern.compile("://[^/\\s:\\[]+:(?!\\d+/)\\S*@|PRIVATE KEY-----");

  private static final Pattern ONE_URL =
      Pattern.compile("[\"']?(?:[\\w.-]+=)?[\\w+]+://[^\\s?#;&=,|]*([?#;&=,|]\\S*)?");

  private static final Pattern URL = Pattern.compile("://\\S*");
  private static final Pattern QUERY = Pattern.compile("(://[^\\s?]*)(\\?[^\\s,|]*)");
  private static final Pattern FIRST_PATH = Pattern.compile("[\"']?(/\\w+)/\\S*");
  private static final Pattern CERTIFICATE =
      Pattern.compile("(?s)BEGIN CERTIFICATE.*?END CERTIFICATE");

  private Secrets() {}

  public static boolean isName(String name) {
    String words = name.replaceAll("(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "-");
    return NAME.matcher(words.toLowerCase(Locale.ROOT)).matches();
  }

  static boolean looksLikeKey(String text) {
    return LIKE_A_KEY.matcher(text).find();
  }

  /** Whether the text gives a value to a secret's name, as {@code --token x} does. */
  public static boolean isNamedIn(String text) {
    return GIVEN_NAME
        .matcher(text)
        .results()
        .anyMatch(name -> isName(name.group(name.group(1) == null ? 2 : 1)));
  }

  /** For code, in which a value can reach a name in any way: so one telling word is enough. */
  public static boolean mayBeInScript(String script) {
    return !removeFromUrls(script).equals(script)
        || isIn(script)
        || Stream.of(script.split("\\W+")).anyMatch(Secrets::isName);
  }

  /** Whether a value holds a secret. Its URLs' logins must already have been removed. */
  static boolean isIn(String value) {
    String text = CERTIFICATE.matcher(value).replaceAll("");
    return isNamedIn(text) || OTHER_LOGIN.matcher(text).find() || looksLikeKey(withoutPath(text));
  }

  /** Drops paths, which can look like keys: a registry's may hold the id of a feed. */
  private static String withoutPath(String value) {
    Matcher url = ONE_URL.matcher(value);
    if (url.matches()) {
      return url.group(1) == null ? "" : url.group(1).replace('/', ' ');
    }
    Matcher path = FIRST_PATH.matcher(value);
    boolean isPath = path.lookingAt() && Files.isDirectory(Path.of(path.group(1)));
    return URL.matcher(isPath ? value.substring(path.end()) : value)
        .replaceAll(inner -> Matcher.quoteReplacement(inner.group().replace('/', ' ')));
  }

  /** Removes logins and secret queries. The URLs stay, or the tool would use a public registry. */
  public static String removeFromUrls(String urls) {
    return QUERY
        .matcher(Urls.withoutLogin(urls))
        .replaceAll(url -> isIn(url.group(2).replace('/', ' ')) ? "$1" : "$0");
  }
}

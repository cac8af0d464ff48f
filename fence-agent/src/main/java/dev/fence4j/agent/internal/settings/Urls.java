package dev.fence4j.agent.internal.settings;

import dev.fence4j.internal.util.Text;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** URLs as tools' settings spell them, which {@code java.net.URI} often refuses. */
public final class Urls {
  /** Cargo puts its protocol before the scheme, as in {@code sparse+https}. */
  private static final Pattern URL =
      Pattern.compile(
          "(?i)(?:[a-z]+\\+)?(https?|ssh|git)://(\\[[0-9a-f:.]+\\]|[\\w.-]+)(?::(\\d+))?([/?#].*)?");

  private static final Pattern LOGIN = Pattern.compile("://[^/\\s]*@");
  private static final Map<String, String> PORTS =
      Map.of("http", "80", "https", "443", "ssh", "22", "git", "9418");

  private Urls() {}

  public static boolean isRemote(String url) {
    return url.contains("://") && !url.strip().matches("(?is)([a-z]+\\+)?file:.*");
  }

  public static Optional<String> hostAndPort(String url) {
    Matcher parts = URL.matcher(withoutLogin(url.strip()));
    if (!parts.matches()) {
      return Optional.empty();
    }
    String usual = PORTS.get(parts.group(1).toLowerCase(Locale.ROOT));
    return Optional.of(parts.group(2) + ":" + (parts.group(3) == null ? usual : parts.group(3)));
  }

  /** The URL for a message, cut after the host, since a path or a query may hold a token. */
  public static String upToHost(String url) {
    return Text.quoted(
        withoutLogin(url)
            .replaceFirst("(?s)(://[^/:]*):.*@.*", "$1")
            .replaceFirst("(?s)^(.*?://)?([^/?#;]*).*", "$1$2"));
  }

  public static String withoutLogin(String text) {
    return LOGIN.matcher(text).replaceAll("://");
  }
}

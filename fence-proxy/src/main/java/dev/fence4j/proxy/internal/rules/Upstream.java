package dev.fence4j.proxy.internal.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.guava.base.Ascii;
import java.net.URLDecoder;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A company's proxy. Its credentials appear in no message.
 *
 * @param authorization the value of {@code Proxy-Authorization}, if it has credentials
 */
public record Upstream(Endpoint endpoint, @Nullable String authorization) {
  private static final String SCHEME = "http://";

  /** Parses a URL, whose scheme may be left out. An error names {@code source}. */
  public static Upstream parse(String url, String source) {
    String rest = url.strip();
    if (Ascii.toLowerCase(rest).startsWith(SCHEME)) {
      rest = rest.substring(SCHEME.length());
    } else if (rest.contains("://")) {
      throw invalid(source, "its scheme is not http");
    }
    int at = rest.lastIndexOf('@');
    String hostAndPort = rest.substring(at + 1, rest.length() - (rest.endsWith("/") ? 1 : 0));
    Endpoint endpoint;
    try {
      endpoint = Endpoint.parse(hostAndPort, 80);
    } catch (IllegalArgumentException quotesWhatMayBeAPassword) {
      throw invalid(source, "its host or port is malformed");
    }
    return new Upstream(endpoint, at < 0 ? null : basic(rest.substring(0, at), source));
  }

  private static String basic(String userInfo, String source) {
    // One character per byte keeps an escape that is not UTF-8. A plus must not become a space.
    String pair = new String(userInfo.getBytes(UTF_8), ISO_8859_1).replace("+", "%2B");
    try {
      byte[] bytes =
          URLDecoder.decode(pair.contains(":") ? pair : pair + ":", ISO_8859_1)
              .getBytes(ISO_8859_1);
      return "Basic " + Base64.getEncoder().encodeToString(bytes);
    } catch (IllegalArgumentException quotesThePassword) {
      throw invalid(source, "a % in its user or password must be written %25");
    }
  }

  private static IllegalArgumentException invalid(String source, String problem) {
    return new IllegalArgumentException(
        "Invalid upstream proxy in "
            + source
            + ": "
            + problem
            + "; write it as http://[user:password@]host[:port]");
  }

  @Override
  public String toString() {
    return endpoint.toString();
  }
}

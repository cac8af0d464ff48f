package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.HOST;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HttpRefusals;
import dev.fence4j.internal.net.RequestPath;
import dev.fence4j.internal.net.RequestRule;
import dev.fence4j.proxy.internal.rules.Ruling;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequest;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Judges a request to a host that has a key or a request rule, by all but its credentials. */
final class RequestCheck {
  private static final int MAX_NAMED = 5;

  /** Frameworks take the method or the path from these, in place of the request's own. */
  private static final Set<String> OVERRIDES =
      Set.of(
          "x-http-method-override",
          "x-http-method",
          "x-method-override",
          "x-original-url",
          "x-rewrite-url");

  private RequestCheck() {}

  /** Refusals that hold under Monitor too, since they keep a key from leaking. */
  static Optional<String> misuse(Request request) {
    String method = Ascii.toUpperCase(request.head().method().name());
    if (method.equals("TRACE") || method.equals("TRACK")) {
      return Optional.of(method + " could echo a key");
    } else if (!request.path().startsWith("/")) {
      return Optional.of("the request's target is not a path");
    } else if (request.isTunnelled() && !namesItsTunnel(request)) {
      return Optional.of("the Host header does not name the tunnel's host");
    }
    return Optional.empty();
  }

  private static boolean namesItsTunnel(Request request) {
    Endpoint tunnel = request.target();
    try {
      // Some clients leave the port out, whatever it is. The proxy writes the header anew.
      Endpoint named = Endpoint.parse(request.head().headers().get(HOST, ""), tunnel.port());
      return named.port() == tunnel.port()
          && (named.host().equals(tunnel.host()) || (named.isLoopback() && tunnel.isLoopback()));
    } catch (IllegalArgumentException malformed) {
      return false;
    }
  }

  /** {@code rules} are those that narrow the request's host. There is at least one. */
  static Ruling judge(Request request, List<RequestRule> rules) {
    HttpRequest head = request.head();
    RequestPath path;
    try {
      path = RequestPath.parse(request.pathWithoutQuery());
    } catch (IllegalArgumentException unclear) {
      return Ruling.refuse("servers could read the path in two ways: " + unclear.getMessage());
    }
    if (head.headers().names().stream().map(RequestCheck::plainName).anyMatch(OVERRIDES::contains)
        || request.parameters().stream()
            .anyMatch(each -> each.getKey().matches("(?i)\\s*[_. ]method\\s*"))) {
      return Ruling.refuse("the request overrides its own method or path");
    }
    String method = head.method().name();
    Endpoint target = request.target();
    // A server that ignores such a body would read it as the next request, which no rule has seen.
    boolean hasStrayBody =
        (method.equals("GET") || method.equals("HEAD"))
            && (HttpUtil.isTransferEncodingChunked(head)
                || HttpUtil.getContentLength(head, 0L) > 0);
    for (RequestRule rule : rules) {
      if (rule.host().port().orElse(target.port()) == target.port()
          && rule.matches(method, path)
          && (!hasStrayBody || rule.method().equals("*"))) {
        return Ruling.allow("allow " + rule);
      }
    }
    List<String> named = rules.stream().limit(MAX_NAMED).map(RequestRule::toString).toList();
    return Ruling.refuse(
        HttpRefusals.NO_RULE
            + (hasStrayBody ? " a " + method + " with a body" : "")
            + "; this host allows only "
            + String.join(", ", named)
            + (rules.size() > MAX_NAMED ? " and " + (rules.size() - MAX_NAMED) + " more" : ""));
  }

  /** Gateways of the CGI kind read an underscore in a header's name as a hyphen. */
  static String plainName(String header) {
    return Ascii.toLowerCase(header).replace('_', '-');
  }
}

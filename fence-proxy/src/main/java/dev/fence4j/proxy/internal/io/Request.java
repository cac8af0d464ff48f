package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.UPGRADE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequest;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A request whose head has passed every check.
 *
 * @param path the path and query, starting with a slash; empty for {@code CONNECT}, and for an
 *     {@code OPTIONS} about the whole server
 * @param endsHere whether {@code Max-Forwards} forbids passing it on
 * @param isTunnelled whether it came in a tunnel that the proxy reads. The target is then the
 *     tunnel's, and the path is whatever the client sent.
 * @param body reads the rest
 */
public record Request(
    HttpRequest head,
    Endpoint target,
    String path,
    boolean endsHere,
    boolean isTunnelled,
    MessageReader body) {
  boolean isConnect() {
    return head.method().equals(HttpMethod.CONNECT);
  }

  String pathWithoutQuery() {
    int query = path.indexOf('?');
    return query < 0 ? path : path.substring(0, query);
  }

  /** The query's names and values, decoded where their escapes are whole. */
  List<Map.Entry<String, String>> parameters() {
    int query = path.indexOf('?');
    return query < 0
        ? List.of()
        : Stream.of(path.substring(query + 1).split("[&;]"))
            .map(pair -> pair.split("=", 2))
            .map(pair -> Map.entry(decode(pair[0]), pair.length > 1 ? decode(pair[1]) : ""))
            .toList();
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, ISO_8859_1);
    } catch (IllegalArgumentException brokenEscape) {
      return text;
    }
  }

  boolean isTrace() {
    return Ascii.equalsIgnoreCase(head.method().name(), "TRACE");
  }

  boolean isHttp11() {
    return head.protocolVersion().equals(HttpVersion.HTTP_1_1);
  }

  boolean wantsUpgrade() {
    return isHttp11()
        && head.headers().contains(UPGRADE)
        && head.headers().containsValue(CONNECTION, UPGRADE, true);
  }

  boolean wantsKeepAlive() {
    return isHttp11()
        && HttpUtil.isKeepAlive(head)
        && !head.headers().containsValue("proxy-connection", "close", true);
  }
}

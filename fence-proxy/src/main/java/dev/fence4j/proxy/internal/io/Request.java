package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.UPGRADE;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequest;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;

/**
 * A request whose head has passed every check.
 *
 * @param path the path and query, starting with a slash; empty for {@code CONNECT}, and for an
 *     {@code OPTIONS} about the whole server
 * @param endsHere whether {@code Max-Forwards} forbids passing it on
 * @param body reads the rest
 */
public record Request(
    HttpRequest head, Endpoint target, String path, boolean endsHere, MessageReader body) {
  boolean isConnect() {
    return head.method().equals(HttpMethod.CONNECT);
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

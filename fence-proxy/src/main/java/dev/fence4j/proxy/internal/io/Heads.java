package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.CONNECTION;
import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.UPGRADE;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.util.Text;
import dev.fence4j.proxy.internal.rules.Upstream;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.guava.base.CharMatcher;
import dev.fence4j.shaded.guava.base.Splitter;
import dev.fence4j.shaded.netty.handler.codec.http.HttpHeaders;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMessage;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequest;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponseStatus;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes the heads that the proxy sends. It drops hop-by-hop headers and adds its own.
 *
 * <p>Netty's encoders would change what is relayed. They encode a target's non-ASCII bytes a second
 * time, add a slash to {@code OPTIONS http://host}, and replace the framing headers of a 205.
 */
public final class Heads {
  private static final Set<String> PER_HOP =
      Set.copyOf(
          Text.words(
              """
              connection content-length host keep-alive proxy-authenticate proxy-authentication-info
              proxy-authorization proxy-connection te transfer-encoding upgrade
              """));
  private static final Splitter TOKENS = Splitter.on(',').trimResults();
  private static final CharMatcher CONTROL = CharMatcher.inRange('\0', '\u001f');

  private final StringBuilder text = new StringBuilder(256);

  private Heads(String firstLine) {
    text.append(firstLine).append("\r\n");
  }

  public static String connect(Endpoint target, Upstream upstream) {
    return new Heads("CONNECT " + target + " HTTP/1.1")
        .add("Host", target)
        .add("Proxy-Authorization", upstream.authorization())
        .end();
  }

  /** The request for the host that the rules allowed, whatever its {@code Host} header said. */
  public static String request(Request request, @Nullable Upstream upstream, boolean overTls) {
    HttpRequest head = request.head();
    String authority = request.target().toString();
    String host =
        request.target().port() == (overTls ? 443 : 80)
            ? authority.substring(0, authority.lastIndexOf(':'))
            : authority;
    // Only the last proxy turns an empty path into the asterisk.
    String path = request.path();
    String uri = upstream != null ? "http://" + host + path : path.isEmpty() ? "*" : path;
    Heads out =
        new Heads(head.method() + " " + uri + " HTTP/1.1")
            .add("Host", host)
            .addEndToEnd(head.headers())
            .addVia(head.protocolVersion(), !request.isTunnelled())
            .addFraming(head, HttpUtil.isTransferEncodingChunked(head))
            .add("Proxy-Authorization", upstream == null ? null : upstream.authorization());
    return request.wantsUpgrade() ? out.addUpgrade(head).end() : out.end(request.wantsKeepAlive());
  }

  static String response(HttpResponse head, boolean chunked, boolean keepAlive, boolean asProxy) {
    HttpResponseStatus status = head.status();
    Heads out =
        new Heads("HTTP/1.1 " + status.code() + " " + CONTROL.removeFrom(status.reasonPhrase()))
            .addEndToEnd(head.headers())
            .addVia(head.protocolVersion(), asProxy);
    return status.code() == 101
        ? out.addUpgrade(head).end()
        : out.addFraming(head, chunked).end(keepAlive);
  }

  /** The proxy's answer to a request that may be forwarded no further. It echoes none of it. */
  static String asLastRecipient(Request request) {
    return new Heads(request.isTrace() ? "HTTP/1.1 501 Not Implemented" : "HTTP/1.1 200 OK")
        .add("Content-Length", 0)
        .end(/* keepAlive= */ false);
  }

  static String lastChunk(HttpHeaders trailers) {
    return new Heads("0").addEndToEnd(trailers).end();
  }

  private Heads addEndToEnd(HttpHeaders headers) {
    Set<String> named = new HashSet<>();
    for (String value : headers.getAll(CONNECTION)) {
      TOKENS.split(Ascii.toLowerCase(value)).forEach(named::add);
    }
    for (Map.Entry<String, String> header : headers) {
      String name = Ascii.toLowerCase(header.getKey());
      if (!PER_HOP.contains(name) && !named.contains(name)) {
        add(header.getKey(), header.getValue());
      }
    }
    return this;
  }

  /**
   * Adds {@code Via} after any existing ones, with the version that the message arrived in. Not in
   * a tunnel: some servers answer differently when they see one.
   */
  private Heads addVia(HttpVersion received, boolean asProxy) {
    return add(
        "Via", asProxy ? received.majorVersion() + "." + received.minorVersion() + " fence" : null);
  }

  private Heads addFraming(HttpMessage head, boolean chunked) {
    if (chunked) {
      return add("Transfer-Encoding", "chunked");
    }
    long length = HttpUtil.isContentLengthSet(head) ? HttpUtil.getContentLength(head) : -1;
    return add("Content-Length", length < 0 ? null : length);
  }

  private Heads addUpgrade(HttpMessage head) {
    // An h2c upgrade is void unless Connection names the settings that go with it.
    String settings = head.headers().get("HTTP2-Settings");
    boolean named =
        settings != null && head.headers().containsValue(CONNECTION, "HTTP2-Settings", true);
    return add("Connection", named ? "Upgrade, HTTP2-Settings" : "Upgrade")
        .add("Upgrade", String.join(", ", head.headers().getAll(UPGRADE)))
        .add("HTTP2-Settings", named ? settings : null);
  }

  private Heads add(String name, @Nullable Object value) {
    if (value != null) {
      text.append(name).append(": ").append(value).append("\r\n");
    }
    return this;
  }

  private String end(boolean keepAlive) {
    return add("Connection", keepAlive ? null : "close").end();
  }

  private String end() {
    return text.append("\r\n").toString();
  }
}

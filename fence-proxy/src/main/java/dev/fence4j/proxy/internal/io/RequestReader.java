package dev.fence4j.proxy.internal.io;

import static dev.fence4j.proxy.internal.io.MessageReader.MAX_FIELDS;
import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.guava.base.CharMatcher;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequest;
import dev.fence4j.shaded.netty.handler.codec.http.HttpUtil;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one request. Netty parses it; this adds the checks that Netty leaves to its caller. */
public final class RequestReader {
  static final int MAX_HEAD = 16 * 1024;

  private static final String MAX_FORWARDS = "Max-Forwards";
  private static final String SCHEME = "http://";
  private static final CharMatcher END_OF_AUTHORITY = CharMatcher.anyOf("/?");
  private static final CharMatcher NOT_IN_TARGET =
      CharMatcher.inRange('\0', ' ').or(CharMatcher.anyOf("#\u007f"));

  private final @Nullable Endpoint tunnel;
  private int scanned;
  private int lines;

  /** Reads a request to a proxy. */
  public RequestReader() {
    this(null);
  }

  /** Reads a request to an origin, in a tunnel to there. */
  public RequestReader(@Nullable Endpoint tunnel) {
    this.tunnel = tunnel;
  }

  /** Takes a whole head from {@code in}; null if more must come. */
  public @Nullable Request readHead(ByteBuf in) throws Failure {
    int length = findEndOfHead(in);
    if (length < 0) {
      return null;
    }
    // On the raw text, because the decoder merges or drops some repeated headers.
    String text = Ascii.toLowerCase(in.toString(in.readerIndex(), length, ISO_8859_1));
    if (text.contains("\n ") || text.contains("\n\t")) {
      throw Failure.malformed("a header is folded over several lines");
    }
    if (count(text, "\nhost:") > 1) {
      throw Failure.malformed("there are two Host headers");
    }
    if (count(text, "\ncontent-length:") + count(text, "\ntransfer-encoding:") > 1) {
      throw ambiguousLength();
    }
    MessageReader message = new MessageReader(MAX_HEAD);
    if (!(message.next(in.readSlice(length)) instanceof HttpRequest head)
        || !(head.protocolVersion().equals(HttpVersion.HTTP_1_1)
            || head.protocolVersion().equals(HttpVersion.HTTP_1_0))) {
      throw message.malformed();
    }
    if (!MessageReader.hasPlainFraming(head)) {
      throw ambiguousLength();
    }
    try {
      return toRequest(head, message);
    } catch (IllegalArgumentException e) {
      throw Failure.malformed(String.valueOf(e.getMessage()));
    }
  }

  private int findEndOfHead(ByteBuf in) throws Failure {
    // Some clients send a line end after a body.
    while (scanned == 0 && in.isReadable() && isLineEnd(in.getByte(in.readerIndex()))) {
      in.skipBytes(1);
    }
    int start = in.readerIndex();
    for (int end = Math.min(in.readableBytes(), MAX_HEAD); scanned < end; scanned++) {
      byte current = in.getByte(start + scanned);
      boolean afterCr = scanned > 0 && in.getByte(start + scanned - 1) == '\r';
      // At once, so that a client that speaks TLS or SOCKS4 is not left waiting.
      if ((current == '\n') != afterCr
          || (current >= 0 && current < ' ' && current != '\t' && !isLineEnd(current))) {
        throw Failure.malformed("the request's head holds a control character or a bare line end");
      }
      // At once too, so that an SSH client is not left waiting for the server's greeting.
      if (current == '\n'
          && lines == 0
          && tunnel != null
          && !in.toString(start, scanned, ISO_8859_1).contains(" HTTP/1.")) {
        throw Failure.malformed("the first line is not that of an HTTP/1.x request");
      }
      if (current == '\n' && in.getByte(start + scanned - 2) == '\n') {
        return scanned + 1;
      }
      if (current == '\n' && lines++ > MAX_FIELDS) {
        throw new Failure(
            Failure.Kind.LARGE_HEAD, "the request has over " + MAX_FIELDS + " headers");
      }
    }
    if (scanned == MAX_HEAD) {
      throw new Failure(Failure.Kind.LARGE_HEAD, "the request's head is above 16 KiB");
    }
    return -1;
  }

  private Request toRequest(HttpRequest head, MessageReader body) throws Failure {
    String uri = head.uri();
    if (NOT_IN_TARGET.matchesAnyOf(uri)) {
      throw Failure.malformed(
          "the request's target holds a space, a control character or a fragment");
    }
    if (tunnel != null && Ascii.equalsIgnoreCase(head.method().name(), "CONNECT")) {
      throw Failure.malformed("CONNECT is not passed on");
    } else if (tunnel != null) {
      return new Request(head, tunnel, uri, /* endsHere= */ false, /* isTunnelled= */ true, body);
    }
    if (head.method().equals(HttpMethod.CONNECT)) {
      if (head.headers().contains(TRANSFER_ENCODING) || HttpUtil.getContentLength(head, 0L) != 0) {
        throw ambiguousLength();
      }
      return new Request(
          head, Endpoint.parse(uri), "", /* endsHere= */ false, /* isTunnelled= */ false, body);
    }
    // An upstream that folds case would open a tunnel for what was relayed as a plain request.
    if (Ascii.equalsIgnoreCase(head.method().name(), "CONNECT")
        || !Ascii.toLowerCase(uri).startsWith(SCHEME)) {
      throw Failure.malformed("this is a proxy: ask for an absolute http:// URL, or use CONNECT");
    }
    int end = END_OF_AUTHORITY.indexIn(uri, SCHEME.length());
    String authority = uri.substring(SCHEME.length(), end < 0 ? uri.length() : end);
    String path = end < 0 ? "" : uri.substring(end);
    boolean options = head.method().equals(HttpMethod.OPTIONS);
    if (!path.startsWith("/") && !(options && path.isEmpty())) {
      path = "/" + path;
    }
    boolean endsHere = (options || head.method().equals(HttpMethod.TRACE)) && !countHop(head);
    return new Request(
        head, Endpoint.parse(authority, 80), path, endsHere, /* isTunnelled= */ false, body);
  }

  /** Takes one off {@code Max-Forwards}; false if none was left. */
  private static boolean countHop(HttpRequest head) throws Failure {
    List<String> values = head.headers().getAll(MAX_FORWARDS);
    if (values.isEmpty()) {
      return true;
    }
    if (values.size() > 1 || !values.get(0).matches("[0-9]{1,18}")) {
      throw Failure.malformed("Max-Forwards is not one number of up to 18 digits");
    }
    long left = Long.parseLong(values.get(0));
    head.headers().set(MAX_FORWARDS, Math.max(left - 1, 0));
    return left > 0;
  }

  private static boolean isLineEnd(byte value) {
    return value == '\r' || value == '\n';
  }

  /** 0, 1, or 2 for more than one. */
  private static int count(String text, String part) {
    int first = text.indexOf(part);
    return first < 0 ? 0 : text.indexOf(part, first + 1) < 0 ? 1 : 2;
  }

  private static Failure ambiguousLength() {
    return Failure.malformed("the length of the request's body is ambiguous");
  }
}

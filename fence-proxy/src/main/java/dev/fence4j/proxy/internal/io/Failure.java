package dev.fence4j.proxy.internal.io;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.shaded.guava.base.CharMatcher;
import org.jspecify.annotations.Nullable;

/** Why a request fails, with its HTTP and SOCKS5 replies. The client reads the message. */
public final class Failure extends Exception {
  private static final long serialVersionUID = 1;

  enum Kind {
    MALFORMED("400 Bad Request", 1),
    UNSUPPORTED_COMMAND("400 Bad Request", 7),
    UNSUPPORTED_ADDRESS("400 Bad Request", 8),
    DENIED("403 Forbidden", 2),
    NO_TOKEN("407 Proxy Authentication Required", 2),
    SLOW_HEAD("408 Request Timeout", 1),
    LARGE_HEAD("431 Request Header Fields Too Large", 1),
    UNREACHABLE("502 Bad Gateway", 4),
    CONNECTION_REFUSED("502 Bad Gateway", 5),
    OVERLOADED("503 Service Unavailable", 1),
    TIMED_OUT("504 Gateway Timeout", 4);

    private final String status;
    private final int socksReply;

    Kind(String status, int socksReply) {
      this.status = status;
      this.socksReply = socksReply;
    }
  }

  private final Kind kind;

  Failure(Kind kind, String reason) {
    super(reason, null, false, false);
    this.kind = kind;
  }

  static Failure malformed(String reason) {
    return new Failure(Kind.MALFORMED, reason);
  }

  public String reason() {
    // It may quote a client's bytes or a host's expression, and it goes into a header.
    return CharMatcher.inRange(' ', '~').negate().replaceFrom(String.valueOf(getMessage()), '?');
  }

  String socksReply() {
    return socksReply(kind.socksReply);
  }

  /** A SOCKS5 reply; 0 is success. It omits the bound address, which shows where a name led. */
  static String socksReply(int code) {
    return "\5" + (char) code + "\0\1\0\0\0\0\0\0";
  }

  String httpReply(@Nullable Endpoint target) {
    String verb = kind.status.startsWith("5") ? "Fence could not reach " : "Fence refused ";
    String body = verb + (target == null ? "the request" : target) + ": " + reason() + "\n";
    return "HTTP/1.1 "
        + kind.status
        + (kind == Kind.NO_TOKEN ? "\r\nProxy-Authenticate: Basic realm=\"fence\"" : "")
        + "\r\nX-Fence-Reason: "
        + reason()
        + "\r\nContent-Type: text/plain\r\nContent-Length: "
        + body.length()
        + "\r\nConnection: close\r\n\r\n"
        + body;
  }
}

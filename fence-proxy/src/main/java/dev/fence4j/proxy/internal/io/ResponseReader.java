package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import org.jspecify.annotations.Nullable;

/** Reads the response to one request, and any interim responses before it. */
public final class ResponseReader {
  static final int MAX_HEAD = 64 * 1024;

  private final HttpMethod method;
  private MessageReader message;
  private boolean interim;

  public ResponseReader(HttpMethod method) {
    this.method = method;
    message = new MessageReader(MAX_HEAD, this::hasBody);
  }

  /** The next head; null if more must come. */
  public @Nullable HttpResponse readHead(ByteBuf in) throws Failure {
    if (interim) {
      message = new MessageReader(MAX_HEAD, this::hasBody);
      interim = false;
    }
    HttpResponse head = (HttpResponse) message.next(in);
    if (head != null) {
      int status = head.status().code();
      if (status < 100 || status > 999 || (hasBody(head) && !MessageReader.hasPlainFraming(head))) {
        throw message.malformed();
      }
      interim = status < 200;
    }
    return head;
  }

  MessageReader body() {
    return message;
  }

  boolean hasBody(HttpResponse head) {
    int status = head.status().code();
    return status >= 200
        && status != 204
        && status != 304
        && !method.equals(HttpMethod.HEAD)
        && !method.equals(HttpMethod.CONNECT);
  }
}

package dev.fence4j.proxy.internal.io;

import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMessage;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMethod;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponseDecoder;
import dev.fence4j.shaded.netty.util.AsciiString;
import org.jspecify.annotations.Nullable;

/** Reads the response to one request, and any interim responses before it. */
public final class ResponseReader {
  static final int MAX_HEAD = 64 * 1024;

  private final HttpMethod method;
  private MessageReader message;
  private boolean interim;

  public ResponseReader(HttpMethod method) {
    this.method = method;
    message = newMessage();
  }

  /** The next head; null if more must come. */
  public @Nullable HttpResponse readHead(ByteBuf in) throws Failure {
    if (interim) {
      message = newMessage();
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

  private MessageReader newMessage() {
    Decoder decoder = new Decoder();
    return new MessageReader(decoder, decoder.limits, Failure.Kind.UNREACHABLE, "its response");
  }

  private final class Decoder extends HttpResponseDecoder {
    private final FieldLimits limits = new FieldLimits();

    Decoder() {
      // Small servers end lines with a bare LF. That is safe, as the proxy rewrites each line.
      super(MessageReader.config(MAX_HEAD).setStrictLineParsing(false));
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
      limits.onField();
      return super.splitHeaderName(line, start, length);
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage head) {
      return !hasBody((HttpResponse) head);
    }
  }
}

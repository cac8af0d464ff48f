package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;

import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.buffer.Unpooled;
import dev.fence4j.shaded.netty.handler.codec.http.HttpContent;
import dev.fence4j.shaded.netty.handler.codec.http.HttpDecoderConfig;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMessage;
import dev.fence4j.shaded.netty.handler.codec.http.HttpObject;
import dev.fence4j.shaded.netty.handler.codec.http.HttpRequestDecoder;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponse;
import dev.fence4j.shaded.netty.handler.codec.http.HttpResponseDecoder;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import dev.fence4j.shaded.netty.util.AsciiString;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Pulls one HTTP message out of Netty's decoder, a piece at a time, taking no byte beyond it. */
final class MessageReader {
  /** A parsed field takes many times its bytes, so a limit on bytes would not bound memory. */
  static final int MAX_FIELDS = 256;

  /** The objects of one parsed field, without its text. */
  private static final int FIELD_BYTES = 160;

  /** A line is kept as parsed text, and in the decoder's buffer, which grows by doubling. */
  private static final int COPIES = 3;

  private final EmbeddedDecoder decoder;
  private final Failure.Kind onError;
  private final String subject;
  private ByteBuf input = Unpooled.EMPTY_BUFFER;
  private int fields;
  private boolean afterField;
  private int headBytes;
  private int longestFraming;
  private int sincePiece;

  /** Reads a request. */
  MessageReader(int maxHead) {
    decoder = new EmbeddedDecoder(new RequestDecoder(maxHead));
    onError = Failure.Kind.MALFORMED;
    subject = "the request";
  }

  /** Reads a response, whose head alone does not say whether it has a body. */
  MessageReader(int maxHead, Predicate<HttpResponse> hasBody) {
    decoder = new EmbeddedDecoder(new ResponseDecoder(maxHead, hasBody));
    onError = Failure.Kind.UNREACHABLE;
    subject = "its response";
  }

  private static HttpDecoderConfig config(int maxHead) {
    // The strict settings are spelled out because system properties can change their defaults.
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(maxHead)
        .setMaxHeaderSize(maxHead)
        .setMaxChunkSize(Integer.MAX_VALUE)
        .setStrictLineParsing(true)
        .setUseRfc9112TransferEncoding(true);
  }

  /** Whether every recipient would agree on the end of the body: no coding but one chunked. */
  static boolean hasPlainFraming(HttpMessage head) {
    List<String> codings = head.headers().getAll(TRANSFER_ENCODING);
    return codings.isEmpty()
        || (codings.size() == 1
            && Ascii.equalsIgnoreCase(codings.get(0), "chunked")
            && head.protocolVersion().equals(HttpVersion.HTTP_1_1));
  }

  /** The head, or the next piece of the body; null if more must come. */
  @Nullable HttpObject next(ByteBuf in) throws Failure {
    int before = in.readableBytes();
    HttpObject piece;
    input = in;
    try {
      if (afterField) {
        refuseFold();
      }
      piece = (HttpObject) decoder.next(in);
    } catch (RuntimeException e) {
      throw malformed();
    } finally {
      input = Unpooled.EMPTY_BUFFER;
    }
    afterField &= piece == null;
    sincePiece += before - in.readableBytes();
    if (piece == null) {
      return null;
    }
    if (piece.decoderResult().isFailure()) {
      throw malformed();
    }
    if (piece instanceof HttpContent data) {
      longestFraming = Math.max(longestFraming, sincePiece - data.content().readableBytes());
    } else {
      headBytes = sincePiece;
    }
    sincePiece = 0;
    return piece;
  }

  /** About how much memory the head, the chunks' lines and the trailers take so far. */
  int parsedBytes() {
    return COPIES * (headBytes + Math.max(longestFraming, sincePiece)) + FIELD_BYTES * fields;
  }

  Failure malformed() {
    return new Failure(onError, subject + " is not well-formed HTTP/1.x");
  }

  /** Runs as the decoder takes each header or trailer. Throwing makes the message malformed. */
  private void onField() {
    if (++fields > MAX_FIELDS) {
      throw new IllegalArgumentException("too many fields");
    }
    afterField = true;
    refuseFold();
  }

  /** Netty copies the whole value for each folded line, which would stall the shared loop. */
  private void refuseFold() {
    int next = input.isReadable() ? input.getByte(input.readerIndex()) : -1;
    if (next == ' ' || next == '\t') {
      throw new IllegalArgumentException("a folded field");
    }
  }

  private final class RequestDecoder extends HttpRequestDecoder {
    RequestDecoder(int maxHead) {
      super(config(maxHead));
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
      onField();
      return super.splitHeaderName(line, start, length);
    }

    /** Netty would give an early WebSocket handshake a body that no header declares. */
    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage head) {
      return !head.headers().contains(CONTENT_LENGTH)
          && !head.headers().contains(TRANSFER_ENCODING);
    }
  }

  private final class ResponseDecoder extends HttpResponseDecoder {
    private final Predicate<HttpResponse> hasBody;

    ResponseDecoder(int maxHead, Predicate<HttpResponse> hasBody) {
      // Small servers end lines with a bare LF. That is safe, as the proxy rewrites each line.
      super(config(maxHead).setStrictLineParsing(false));
      this.hasBody = hasBody;
    }

    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
      onField();
      return super.splitHeaderName(line, start, length);
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage head) {
      return !hasBody.test((HttpResponse) head);
    }
  }
}

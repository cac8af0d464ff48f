package dev.fence4j.proxy.internal.io;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;

import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.handler.codec.http.HttpContent;
import dev.fence4j.shaded.netty.handler.codec.http.HttpDecoderConfig;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMessage;
import dev.fence4j.shaded.netty.handler.codec.http.HttpObject;
import dev.fence4j.shaded.netty.handler.codec.http.HttpObjectDecoder;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pulls one HTTP message out of Netty's decoder, a piece at a time, taking no byte beyond it. */
final class MessageReader {
  /** The objects of one parsed field, without its text. */
  private static final int FIELD_BYTES = 160;

  /** A line is kept as parsed text, and in the decoder's buffer, which grows by doubling. */
  private static final int COPIES = 3;

  private final EmbeddedDecoder decoder;
  private final FieldLimits limits;
  private final Failure.Kind onError;
  private final String subject;
  private int headBytes;
  private int longestFraming;
  private int sincePiece;

  MessageReader(
      HttpObjectDecoder decoder, FieldLimits limits, Failure.Kind onError, String subject) {
    this.decoder = new EmbeddedDecoder(decoder);
    this.limits = limits;
    this.onError = onError;
    this.subject = subject;
  }

  static HttpDecoderConfig config(int maxHead) {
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
    try {
      piece = (HttpObject) limits.decode(decoder, in);
    } catch (RuntimeException e) {
      throw malformed();
    }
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
    return COPIES * (headBytes + Math.max(longestFraming, sincePiece))
        + FIELD_BYTES * limits.count();
  }

  Failure malformed() {
    return new Failure(onError, subject + " is not well-formed HTTP/1.x");
  }
}

package dev.fence4j.proxy;

import static dev.fence4j.shaded.netty.handler.codec.http.HttpHeaderNames.TRANSFER_ENCODING;

import dev.fence4j.shaded.guava.base.Ascii;
import dev.fence4j.shaded.netty.buffer.ByteBuf;
import dev.fence4j.shaded.netty.handler.codec.http.HttpContent;
import dev.fence4j.shaded.netty.handler.codec.http.HttpDecoderConfig;
import dev.fence4j.shaded.netty.handler.codec.http.HttpMessage;
import dev.fence4j.shaded.netty.handler.codec.http.HttpObject;
import dev.fence4j.shaded.netty.handler.codec.http.HttpVersion;
import dev.fence4j.shaded.netty.handler.codec.http.LastHttpContent;
import dev.fence4j.shaded.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pulls one HTTP message out of Netty's decoder, a piece at a time, taking no byte beyond it. */
final class MessageReader {
  /**
   * A parsed field takes many times its bytes, so a limit on bytes alone would not bound memory.
   */
  static final int MAX_FIELDS = 256;

  /** The objects of one parsed field, without its text. */
  private static final int FIELD_BYTES = 160;

  /** A line is kept as parsed text, and in the decoder's buffer, which grows by doubling. */
  private static final int COPIES = 3;

  /** {@code HttpObjectDecoder.decode}, which keeps its own state and needs no pipeline. */
  interface Decoder {
    void decode(ByteBuf in, List<Object> out) throws Exception;
  }

  private final Decoder decoder;
  private final FieldLimits limits;
  private final Failure.Kind onError;
  private final String subject;
  private final List<Object> pieces = new ArrayList<>(2);
  private int headBytes;
  private int longestFraming;
  private int sincePiece;

  MessageReader(Decoder decoder, FieldLimits limits, Failure.Kind onError, String subject) {
    this.decoder = decoder;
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
    while (pieces.isEmpty()) {
      int before = in.readableBytes();
      if (before == 0) {
        return null;
      }
      try {
        decoder.decode(in, pieces);
      } catch (Exception e) {
        throw malformed();
      }
      sincePiece += before - in.readableBytes();
      if (pieces.isEmpty() && in.readableBytes() == before) {
        return null;
      }
    }
    HttpObject piece = (HttpObject) pieces.remove(0);
    if (piece.decoderResult().isFailure()) {
      ReferenceCountUtil.release(piece);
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

  /**
   * Moves what has come of the body from {@code in} to {@code to}. Chunks are framed anew, so the
   * recipient never parses the sender's framing.
   *
   * @return whether the body has ended
   */
  boolean relayBody(ByteBuf in, Wire to, boolean chunked) throws Failure {
    for (HttpObject piece = next(in); piece != null; piece = next(in)) {
      ByteBuf data = ((HttpContent) piece).content();
      if (chunked && data.isReadable()) {
        to.send(Integer.toHexString(data.readableBytes()) + "\r\n");
        to.send(data);
        to.send("\r\n");
      } else {
        to.send(data);
      }
      data.release();
      if (piece instanceof LastHttpContent last) {
        if (chunked) {
          to.send(Heads.lastChunk(last.trailingHeaders()));
        }
        return true;
      }
    }
    return false;
  }

  Failure malformed() {
    return new Failure(onError, subject + " is not well-formed HTTP/1.x");
  }
}

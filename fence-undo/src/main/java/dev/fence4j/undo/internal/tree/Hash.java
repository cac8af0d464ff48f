package dev.fence4j.undo.internal.tree;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The SHA-256 that names a stored content. With a weaker sum a child could forge a match. */
public record Hash(long first, long second, long third, long fourth) {
  public static final int BYTES = 32;

  /** Stands for content that was not kept. */
  public static final Hash NONE = new Hash(0, 0, 0, 0);

  public static MessageDigest newDigest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JDK has SHA-256", e);
    }
  }

  public static Hash of(byte[] content) {
    return read(ByteBuffer.wrap(newDigest().digest(content)));
  }

  public static Hash of(MessageDigest digest) {
    return read(ByteBuffer.wrap(digest.digest()));
  }

  static Hash read(ByteBuffer in) {
    return new Hash(in.getLong(), in.getLong(), in.getLong(), in.getLong());
  }

  ByteBuffer write(ByteBuffer out) {
    return out.putLong(first).putLong(second).putLong(third).putLong(fourth);
  }

  @Override
  public String toString() {
    return HexFormat.of().formatHex(write(ByteBuffer.allocate(BYTES)).array());
  }
}

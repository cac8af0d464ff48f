package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** A file's bytes, read once, so that what is shown, approved and applied is the same content. */
final class Source {
  private final Path file;
  private final byte[] bytes;
  private final Limits limits;

  private Source(Path file, byte[] bytes, Limits limits) {
    this.file = file;
    this.bytes = bytes;
    this.limits = limits;
  }

  static Source read(Path file, Limits limits, OpenOption... options) throws ConfigException {
    checkNotAFolder(file);
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file, options)) {
      bytes = in.readNBytes(limits.bytes() + 1);
    } catch (IOException e) {
      throw unreadable(file, e);
    }
    checkSize(file, bytes.length, limits);
    return new Source(file, bytes, limits);
  }

  static void checkNotAFolder(Path file) throws ConfigException {
    if (Files.isDirectory(file)) {
      throw ConfigException.of(file, "this is a folder", "name a file");
    }
  }

  static void checkSize(Path file, long size, Limits limits) throws ConfigException {
    if (size > limits.bytes()) {
      throw ConfigException.of(
          file,
          "the file is larger than " + limits.mebibytes() + " MiB",
          "check that it is the right one, or shorten its lists");
    }
  }

  static ConfigException unreadable(Path file, IOException cause) {
    ConfigException refusal;
    if (cause instanceof NoSuchFileException) {
      refusal = ConfigException.of(file, "there is no such file", "correct the path, or create it");
    } else if (cause instanceof AccessDeniedException) {
      refusal =
          ConfigException.of(file, "permission denied", "make it and its folders readable to you");
    } else {
      refusal = ConfigException.of(file, "cannot read it (" + cause + ")", "correct the path");
    }
    refusal.initCause(cause);
    return refusal;
  }

  String digest() {
    return sha256(bytes);
  }

  static String sha256(byte[] content) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  /** The file's one object, which is of version 1. */
  Value parse() throws ConfigException {
    Problems problems = new Problems(file);
    return ofVersionOne(file, JsonReader.read(decode(problems), limits, problems));
  }

  static Value ofVersionOne(Path file, Value root) throws ConfigException {
    Value version = root.need("version", "add \"version\": 1");
    long number = version.number(1, Integer.MAX_VALUE, "write 1");
    if (number > 1) {
      // Its other keys may well be right, and would only bury this.
      throw new Problems(file)
          .fatal(
              version.line(),
              "version",
              "this Fence reads version 1, not " + number,
              "upgrade Fence, or write 1");
    }
    return root;
  }

  private String decode(Problems problems) throws ConfigException {
    Charset charset = charset();
    CharBuffer text = CharBuffer.allocate(bytes.length);
    boolean failed = charset.newDecoder().decode(ByteBuffer.wrap(bytes), text, true).isError();
    String decoded = text.flip().toString();
    if (failed) {
      // A guess at the code page could put a deny on some other name.
      int line = (int) (decoded + ".").lines().count();
      throw problems.fatal(line, "", "the text is not valid " + charset, "save the file as UTF-8");
    }
    return decoded.replaceFirst("^\uFEFF+", "");
  }

  /** JSON starts with an ASCII character, so its zero byte tells UTF-16 where there is no mark. */
  private Charset charset() {
    int first = bytes.length < 2 ? 1 : Byte.toUnsignedInt(bytes[0]);
    int second = bytes.length < 2 ? 1 : Byte.toUnsignedInt(bytes[1]);
    if (first == 0 || (first == 0xFE && second == 0xFF)) {
      return UTF_16BE;
    }
    return second == 0 || (first == 0xFF && second == 0xFE) ? UTF_16LE : UTF_8;
  }
}

package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** A commit object whose id has been checked. Each character of its text stands for one byte. */
record Commit(String id, String headers, String message) {
  private static final int SHA1_DIGITS = 40;

  /** Checks the id, because git does not, and a launch can store any bytes under any id. */
  static Commit parse(String id, String object) throws IOException {
    int blank = object.indexOf("\n\n");
    if (blank < 0 || !id.equals(hash(id, "commit " + object.length() + "\0" + object))) {
      throw new IOException("the object " + id + " is not the commit of that id; run git fsck");
    }
    return new Commit(id, object.substring(0, blank), object.substring(blank + 2));
  }

  private static String hash(String like, String bytes) {
    try {
      MessageDigest digest =
          MessageDigest.getInstance(like.length() == SHA1_DIGITS ? "SHA-1" : "SHA-256");
      return HexFormat.of().formatHex(digest.digest(bytes.getBytes(ISO_8859_1)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has both", e);
    }
  }

  List<String> values(String header) {
    return Stream.of(headers.split("\n", -1))
        .filter(line -> line.startsWith(header + " "))
        .map(line -> line.substring(header.length() + 1))
        .toList();
  }

  String value(String header) throws IOException {
    List<String> values = values(header);
    if (values.size() != 1) {
      throw new IOException("the commit " + id + " does not have one " + header + " line");
    }
    return values.get(0);
  }

  String encoding() {
    return values("encoding").stream().findFirst().orElse("UTF-8");
  }

  boolean isSigned() {
    return !values("gpgsig").isEmpty() || !values("gpgsig-sha256").isEmpty();
  }
}

package dev.fence4j.proxy.internal.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.shaded.guava.base.Ascii;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The password that a proxy asks of its clients. */
public final class Token {
  private static final String BASIC = "basic ";

  private final byte[] secret;

  public Token(String token) {
    secret = token.getBytes(UTF_8);
    // SOCKS5 gives a password's length one byte.
    if (secret.length < 1 || secret.length > 255) {
      throw new IllegalArgumentException("A token has 1 to 255 bytes; use 32 random hex digits");
    }
  }

  public boolean matches(byte[] password) {
    // Its time depends on the length of the first argument alone.
    return MessageDigest.isEqual(password, secret);
  }

  public boolean matchesHeader(@Nullable String authorization) {
    if (authorization == null || !Ascii.toLowerCase(authorization).startsWith(BASIC)) {
      return false;
    }
    byte[] pair;
    try {
      pair = Base64.getDecoder().decode(authorization.substring(BASIC.length()).strip());
    } catch (IllegalArgumentException notBase64) {
      return false;
    }
    int colon = new String(pair, ISO_8859_1).indexOf(':');
    return colon >= 0 && matches(Arrays.copyOfRange(pair, colon + 1, pair.length));
  }
}

package dev.fence4j.linux.supervisor.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;

/** Converts between strings of bytes and Java's paths. */
public record Names(Charset charset) {
  public String bytes(Path path) {
    return new String(path.toString().getBytes(charset), ISO_8859_1);
  }

  /** For display. Bytes that are not valid text are replaced. */
  public String text(String bytes) {
    return isAscii(bytes) ? bytes : new String(bytes.getBytes(ISO_8859_1), charset);
  }

  /**
   * The path to check against the rules. No rule can name a file whose name is not valid text. Such
   * a file is checked as a made-up name in the nearest folder that has a valid name, so that it
   * never matches a rule for a name that only looks like it.
   */
  public Path path(String absolute) {
    for (String at = absolute; ; at = parent(at) + "/\1") {
      String text = text(at);
      try {
        if (isAscii(at) || Arrays.equals(text.getBytes(charset), at.getBytes(ISO_8859_1))) {
          return Path.of(text);
        }
      } catch (InvalidPathException beyondThisLocale) {
        // Try its folder.
      }
      at = at.endsWith("/\1") ? parent(at) : at;
    }
  }

  /** The root's parent, and that of a name in it, is the empty string. */
  public static String parent(String absolute) {
    return absolute.substring(0, Math.max(0, absolute.lastIndexOf('/')));
  }

  private static boolean isAscii(String bytes) {
    for (int i = 0; i < bytes.length(); i++) {
      if (bytes.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }
}

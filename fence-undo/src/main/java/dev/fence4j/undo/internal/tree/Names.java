package dev.fence4j.undo.internal.tree;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.host.FileNames;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.List;

/**
 * Holds names and paths as strings with one byte in each character. A child can make a name that is
 * text in no encoding, and a checkpoint must mean the same in every locale. A path in a checkpoint
 * is relative, and the empty one is its folder.
 */
public final class Names {
  private static final Path ROOT = Path.of("/");

  private Names() {}

  public static String of(Path path) {
    String text = path.toString();
    if (isAscii(text)) {
      return text;
    }
    // Only a URI shows a path's bytes. It is absolute, and ends in a slash if it names a folder.
    String escaped = ROOT.resolve(path).toUri().getRawPath().replace("+", "%2B");
    String bytes = URLDecoder.decode(escaped, ISO_8859_1);
    int added = bytes.endsWith("/") && !text.endsWith("/") ? 1 : 0;
    return bytes.substring(path.isAbsolute() ? 0 : 1, bytes.length() - added);
  }

  /** The reverse of {@link #of}, except that it drops a repeated or last slash. */
  public static Path toPath(String bytes) {
    if (isAscii(bytes)) {
      return Path.of(bytes);
    }
    Path path = FileNames.ofBytes(("/" + bytes).replaceAll("/+", "/"));
    return bytes.startsWith("/") ? path : path.subpath(0, path.getNameCount());
  }

  public static String join(String folder, String name) {
    return folder.isEmpty() || name.isEmpty() ? folder + name : folder + "/" + name;
  }

  /** The names on the way to a path; none for the folder itself. */
  public static List<String> split(String path) {
    return path.isEmpty() ? List.of() : List.of(path.split("/", -1));
  }

  /** Whether {@code path} is {@code folder} or lies beneath it. */
  public static boolean isWithin(String path, String folder) {
    return folder.isEmpty()
        || (path.startsWith(folder)
            && (path.length() == folder.length() || path.charAt(folder.length()) == '/'));
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 0x80) {
        return false;
      }
    }
    return true;
  }
}

package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;

/** Refuses a path that this JVM cannot encode, because a rule on it would apply to another file. */
public final class FileNames {
  /** What the JVM decodes bytes to when they are not valid in its locale. */
  private static final char UNDECODABLE = '\uFFFD';

  /** The wrong prefix that relative paths get if the JVM misread its working directory. */
  private static final Optional<Path> MISREAD_START = misreadStart();

  private FileNames() {}

  /** The encoding in which this JVM gives paths and arguments to the operating system. */
  public static Charset charset() {
    return Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
  }

  private static Optional<Path> misreadStart() {
    String directory = System.getProperty("user.dir", "");
    int at = directory.indexOf(UNDECODABLE);
    Path start = Path.of("").toAbsolutePath();
    long names = directory.substring(0, at + 1).chars().filter(next -> next == '/').count();
    return at < 0 || isMisread(start.toString())
        ? Optional.empty()
        : Optional.of(start.getRoot().resolve(start.subpath(0, (int) names)));
  }

  /** The path in text that the JVM decoded, such as a variable's value. */
  public static Path path(String text, String source) throws FenceException {
    try {
      return Path.of(text);
    } catch (InvalidPathException beyondThisLocale) {
      throw refusal(source, text);
    }
  }

  /** Backends pass paths on as text, so the path must be the same after encoding and decoding. */
  static void check(Path path) throws FenceException {
    if (MISREAD_START.isPresent() && path.startsWith(MISREAD_START.get())) {
      throw refusal("The JVM's working directory", System.getProperty("user.dir", ""));
    }
    if (!canSpell(path)) {
      throw refusal("The path", path);
    }
    // In a UTF-8 locale, a name in another encoding becomes a valid name that no file has.
    for (Path at = path; at != null && isMisread(at.toString()); at = at.getParent()) {
      if (isMisread(String.valueOf(at.getFileName())) && Files.notExists(at, NOFOLLOW_LINKS)) {
        throw refusal("The path", path);
      }
    }
  }

  public static boolean canSpell(Path path) {
    try {
      return !isMisread(path.toString()) || Path.of(path.toString()).equals(path);
    } catch (InvalidPathException beyondThisLocale) {
      return false;
    }
  }

  private static boolean isMisread(String text) {
    return text.indexOf(UNDECODABLE) >= 0;
  }

  private static FenceException refusal(String what, Object name) {
    return new FenceException(
        FenceException.BAD_PATH,
        "%s, %s, is not valid in the encoding of this JVM's locale, %s."
            .formatted(what, Text.quoted(name), System.getProperty("sun.jnu.encoding")),
        "Start the JVM in a UTF-8 locale (LC_ALL=C.UTF-8), or rename the file.");
  }

  /** The path that has exactly these bytes, one in each character, whatever the locale. */
  public static Path ofBytes(String absolute) {
    StringBuilder uri = new StringBuilder("file://");
    for (int i = 0; i < absolute.length(); i++) {
      char next = absolute.charAt(i);
      boolean plain = next == '/' || (next < 0x80 && Character.isLetterOrDigit(next));
      uri.append(plain ? String.valueOf(next) : "%" + HexFormat.of().toHexDigits((byte) next));
    }
    return Path.of(URI.create(uri.toString()));
  }

  /** The bytes of a path that {@link #canSpell}, one in each character. */
  public static String bytesOf(Path path) {
    return new String(path.toString().getBytes(charset()), ISO_8859_1);
  }
}

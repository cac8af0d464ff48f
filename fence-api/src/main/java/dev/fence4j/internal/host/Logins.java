package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence4j.internal.util.FileStart;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Tells whether a tool's file holds a login. One that is too long or unreadable is assumed to. */
public final class Logins {
  static final int MAX_BYTES = 1 << 16;

  private static final String IN_URL = "https?://[^/\\s@]+@";

  /** A login in a URL, a setting that is named for a secret, or Bundler's login for a host. */
  private static final Pattern IN_SETTINGS =
      Pattern.compile(
          "(?i)"
              + IN_URL
              + "|(token|password|secret|_auth|api[_-]?key)[\"']?\\s*[=:]\\s*[\"']?[^\\s\"']"
              + "|BUNDLE_\\w+: \"[^\\s/:]+:[^/]");

  /** An option that is named for a secret, with its value in the next word. */
  private static final Pattern IN_OPTION =
      Pattern.compile("(?i)-(token|password|secret|api[_-]?key) [^\\s-]");

  /** A value that is only read from a variable or a property, with no fallback. */
  private static final String LOOK_UP =
      "[\\w.]*(getenv|property|environmentVariable)\\([\"'][\\w.-]+[\"']\\)(\\.\\w+(\\(\\))?)*"
          + "\\)?[ \\t]*($|[;}])";

  /** A login in a URL or a header, or any other value for something that is named for a secret. */
  private static final Pattern IN_SCRIPT =
      Pattern.compile(
          "(?im)"
              + IN_URL
              + "|HttpHeaderCredentials|[\"'](Bearer|Basic) "
              + "|(token|passw(or)?d|secret|(api|access)[_-]?key)\\w*+[\"'\\]]*+(\\.set)?+"
              + "([ \\t]*+[=:(,](?!:)\\s*+|[ \\t]++(?=[\"']|\\w+[ \\t]*($|[;}])))(?!"
              + LOOK_UP
              + ")");

  private Logins() {}

  public static boolean inSettings(Path file) {
    return holds(file, IN_SETTINGS);
  }

  /** For one of Gradle's scripts, in Groovy or Kotlin. */
  public static boolean inScript(Path file) {
    return holds(file, IN_SCRIPT);
  }

  static boolean inArguments(String line) {
    return IN_SETTINGS.matcher(line).find() || IN_OPTION.matcher(line).find();
  }

  private static boolean holds(Path file, Pattern login) {
    if (!file.toFile().isFile()) {
      return false;
    }
    try {
      byte[] bytes = FileStart.read(file, MAX_BYTES);
      return bytes.length == MAX_BYTES || login.matcher(new String(bytes, ISO_8859_1)).find();
    } catch (IOException unreadable) {
      return true;
    }
  }
}

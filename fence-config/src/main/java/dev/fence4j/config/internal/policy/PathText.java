package dev.fence4j.config.internal.policy;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.config.internal.json.Malformed;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Converts between paths and the text that a policy file has for them.
 *
 * @param folder the real folder of the file, where relative paths start
 */
public record PathText(Path folder, Optional<Path> home, Optional<Path> workspace) {
  /** Linux takes no longer path, and the limit bounds what variables can expand to. */
  private static final int LONGEST = 4_096;

  private static final String AS_WRITTEN = "//";

  private static final Pattern VARIABLE =
      Pattern.compile("\\$(?:\\$|\\{([^}]*)\\}|([A-Za-z_][A-Za-z0-9_]*)|[{(])");
  private static final Pattern WINDOWS =
      Pattern.compile("(?s)(%\\w+%|[A-Za-z]:[\\\\/]|\\.{1,2}\\\\).*");

  PathText withWorkspace(Path path) {
    return new PathText(folder, home, Optional.of(path));
  }

  Path parse(String entry) {
    if (entry.isBlank()) {
      throw new Malformed("the path is empty", "write \".\" for the file's own folder");
    }
    checkLength(entry);
    if (WINDOWS.matcher(entry).matches()) {
      throw new Malformed(Text.quoted(entry) + " is a Windows path", "write it with / and ~");
    }
    if (Character.isWhitespace(entry.charAt(0))) {
      // It would pass for a relative path, and a deny on it would cover nothing.
      throw new Malformed(
          Text.quoted(entry) + " starts with a space", "remove it, or put ./ before it");
    }
    try {
      Path path = Path.of(expand(entry));
      return entry.startsWith("/") ? path : resolved(path);
    } catch (InvalidPathException e) {
      throw new Malformed(
          Text.quoted(entry) + " is not a valid path here",
          "remove any NUL, and run in a UTF-8 locale (LC_ALL=C.UTF-8)");
    }
  }

  /**
   * Refuses a deny whose name was probably misread or mistyped. A deny on an absent path is valid,
   * so such a deny would silently cover nothing. Two slashes at the end turn the check off.
   */
  Path parseDeny(String entry) {
    Path path = parse(entry);
    String visible = entry.replaceAll("\\p{Cf}", "").replaceAll("\\p{Z}", " ").strip();
    List<String> lookalikes =
        Stream.of(Normalizer.Form.NFC, Normalizer.Form.NFD)
            .map(form -> Normalizer.normalize(visible, form))
            .filter(text -> !text.equals(entry) && !text.isEmpty())
            .toList();
    boolean damaged = entry.contains("\uFFFD");
    if ((!damaged && lookalikes.isEmpty())
        || entry.endsWith(AS_WRITTEN)
        || !Files.notExists(path, NOFOLLOW_LINKS)) {
      return path;
    }
    if (damaged) {
      throw new Malformed(
          Text.quoted(entry) + " has lost a character to a change of encoding",
          "type the name again, and save the file as UTF-8");
    }
    for (String text : lookalikes) {
      if (exists(text)) {
        throw new Malformed(
            Text.quoted(entry) + " does not exist, but " + Text.quoted(text) + " does",
            "they differ in a space, a hidden character or an accent's form: copy that spelling, or"
                + " put // after a name that is meant as written");
      }
    }
    return path;
  }

  private boolean exists(String entry) {
    try {
      return Files.exists(parse(entry), NOFOLLOW_LINKS);
    } catch (Malformed noPath) {
      return false;
    }
  }

  private String expand(String entry) {
    boolean tilde = entry.startsWith("~");
    if (tilde && !entry.equals("~") && !entry.startsWith("~/")) {
      throw new Malformed(
          "only ~ and ~/ expand, not " + Text.quoted(entry),
          "write the whole path, or put ./ before a name that starts with ~");
    }
    Matcher variables = VARIABLE.matcher(tilde ? "${HOME}" + entry.substring(1) : entry);
    StringBuilder expanded = new StringBuilder();
    while (variables.find()) {
      String spelled = variables.group();
      String name = variables.group(variables.group(1) != null ? 1 : 2);
      String value =
          spelled.equals("$$") ? "$" : valueOf(Objects.toString(name, ""), spelled).toString();
      variables.appendReplacement(expanded, Matcher.quoteReplacement(value));
      checkLength(expanded);
    }
    return variables.appendTail(expanded).toString();
  }

  private static void checkLength(CharSequence path) {
    if (path.length() > LONGEST) {
      throw new Malformed("the path is longer than " + LONGEST + " characters", "give one path");
    }
  }

  private Path valueOf(String name, String spelled) {
    if (name.equals("HOME")) {
      return home.orElseThrow(() -> new Malformed("there is no home folder", "set HOME"));
    }
    if (name.equals("WORKSPACE")) {
      return workspace.orElseThrow(
          () -> new Malformed("$WORKSPACE has no value", "name a folder in \"workspace\""));
    }
    throw new Malformed(
        "unknown variable " + Text.quoted(spelled),
        "only ~, $HOME and $WORKSPACE expand, and $$ is a dollar sign");
  }

  /**
   * Drops each ".". It drops ".." only at the start of a relative path, since the file's folder is
   * known to hold no link, and any later name may be one.
   */
  private Path resolved(Path path) {
    Path result = path.isAbsolute() ? path.getRoot() : folder;
    boolean real = !path.isAbsolute();
    for (Path name : path) {
      if (real && name.toString().equals("..")) {
        result = Objects.requireNonNullElse(result.getParent(), result);
      } else if (!name.toString().equals(".")) {
        result = result.resolve(name);
        real = false;
      }
    }
    return result;
  }

  /** The most portable text, relative or with ~, that parses back to exactly this path. */
  String format(Path path) {
    Optional<String> inFolder = beneath(folder, ".", path);
    Optional<String> inHome = home.flatMap(base -> beneath(base, "~", path));
    boolean homeIsNearer = home.filter(base -> base.startsWith(folder)).isPresent();
    return (homeIsNearer ? inHome.or(() -> inFolder) : inFolder.or(() -> inHome))
        .orElseGet(() -> escaped(path));
  }

  /** As {@link #format}, with two slashes added if {@link #parseDeny} would refuse the text. */
  String formatDeny(Path path) {
    String text = format(path);
    try {
      parseDeny(text);
      return text;
    } catch (Malformed looksMisread) {
      return text + AS_WRITTEN;
    }
  }

  private Optional<String> beneath(Path base, String prefix, Path path) {
    if (base.getNameCount() == 0 || !path.startsWith(base)) {
      return Optional.empty();
    }
    String text =
        path.equals(base)
            ? prefix
            : prefix + "/" + escaped(path.subpath(base.getNameCount(), path.getNameCount()));
    return Optional.of(text).filter(spelling -> parse(spelling).equals(path));
  }

  private static String escaped(Path path) {
    String text = path.toString().replace("$", "$$");
    if (text.length() > LONGEST - 2) {
      throw new IllegalArgumentException(
          "Cannot write " + Text.quoted(path) + ": a path has at most " + LONGEST + " characters");
    }
    return text;
  }
}

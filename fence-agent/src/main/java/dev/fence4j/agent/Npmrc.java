package dev.fence4j.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Settings in npm's format, which pnpm has too. A value keeps its spelling, quotes included, so
 * that each tool reads it as it would outside.
 */
record Npmrc(List<Line> lines) {
  private static final Pattern LINE =
      Pattern.compile("\\s*([\"']?)([@\\w][@\\w./:~-]*(?:\\[\\])?)\\1\\s*(?:=(.*))?");

  private static final Pattern QUOTED = Pattern.compile("([\"'])(.*)\\1");
  private static final Set<String> OTHER_SETTINGS =
      Set.of("userconfig", "globalconfig", "npmrc-auth-file");

  record Line(String key, String value) {
    String text() {
      Matcher quoted = QUOTED.matcher(value);
      return quoted.matches() ? quoted.group(2) : value;
    }

    boolean isRegistry() {
      return key.matches("(@[\\w.~-]+:)?registry");
    }
  }

  /** Passes over the lines for one registry, which start with {@code //} and hold its login. */
  static Npmrc read(Path file) throws IOException {
    List<Line> lines = new ArrayList<>();
    // The keys of a section are no settings of npm's.
    SettingsFiles.text(file)
        .lines()
        .takeWhile(line -> !line.startsWith("["))
        .map(LINE::matcher)
        .filter(Matcher::matches)
        .forEach(line -> lines.add(new Line(line.group(2), value(line.group(3)))));
    return new Npmrc(lines);
  }

  private static String value(@Nullable String written) {
    String value = written == null ? "true" : written.strip();
    // A comment may hold an old token.
    return QUOTED.matcher(value).matches() ? value : value.replaceFirst("\\s*(?<!\\\\)[;#].*", "");
  }

  /** Less secrets, proxies, and the person's folders, which a launch cannot write. */
  Npmrc carried(SettingsFilter filter) {
    List<Line> kept = new ArrayList<>();
    for (Line line : lines) {
      filter
          .value(line.key(), line.value())
          .map(value -> new Line(line.key(), value))
          .filter(it -> !OTHER_SETTINGS.contains(it.key()) && !isFolder(it.text(), filter.person()))
          .ifPresent(kept::add);
    }
    return new Npmrc(kept);
  }

  /** A file, such as a shell or a list of certificates, is only read. */
  static boolean isFolder(String value, PersonalSetup person) {
    return value.matches("~?/[^\\x00]*") && !Files.isRegularFile(person.path(value));
  }

  Optional<String> last(String key) {
    return lines.stream()
        .filter(line -> line.key().equals(key))
        .map(Line::text)
        .reduce((a, b) -> b);
  }

  void addHosts(Provision provision) {
    lines.stream().filter(Line::isRegistry).forEach(it -> provision.allowUrl(it.text(), it.key()));
  }

  String text() {
    return lines.stream()
        .map(line -> line.key() + "=" + line.value() + "\n")
        .collect(Collectors.joining());
  }
}

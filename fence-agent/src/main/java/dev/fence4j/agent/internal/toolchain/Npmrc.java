package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.SettingsFilter;
import dev.fence4j.agent.internal.settings.ToolConfig;
import dev.fence4j.agent.internal.settings.UserEnvironment;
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

  /** Skips the lines that start with {@code //}, which hold one registry's login. */
  static Npmrc read(Path file, ToolConfig config) throws IOException {
    return new Npmrc(
        config
            .linesOrWarn(file)
            // npm takes no settings from a section.
            .takeWhile(line -> !line.startsWith("["))
            .map(LINE::matcher)
            .filter(Matcher::matches)
            .map(line -> new Line(line.group(2), value(line.group(3))))
            .toList());
  }

  private static String value(@Nullable String written) {
    String value = written == null ? "true" : written.strip();
    // A comment may hold an old token.
    return QUOTED.matcher(value).matches() ? value : value.replaceFirst("\\s*(?<!\\\\)[;#].*", "");
  }

  /** Leaves out secrets, proxies, and the user's folders, which a launch cannot write. */
  Npmrc filtered(SettingsFilter filter) {
    List<Line> kept = new ArrayList<>();
    for (Line line : lines) {
      filter
          .value(line.key(), line.value())
          .ifPresent(value -> kept.add(new Line(line.key(), value)));
    }
    UserEnvironment user = filter.config().user;
    kept.removeIf(line -> OTHER_SETTINGS.contains(line.key()) || isFolder(line.text(), user));
    return new Npmrc(kept);
  }

  /** A setting that names a file, such as a shell or a list of certificates, can stay. */
  static boolean isFolder(String value, UserEnvironment user) {
    return value.matches("~?/[^\\x00]*") && !Files.isRegularFile(user.path(value));
  }

  Optional<String> last(String key) {
    return lines.stream()
        .filter(line -> line.key().equals(key))
        .map(Line::text)
        .reduce((a, b) -> b);
  }

  void addHosts(ToolConfig config) {
    lines.stream().filter(Line::isRegistry).forEach(it -> config.allowUrl(it.text(), it.key()));
  }

  String text() {
    return lines.stream()
        .map(line -> line.key() + "=" + line.value() + "\n")
        .collect(Collectors.joining());
  }
}

package dev.fence4j.agent.internal.toolchain;

import static dev.fence4j.agent.internal.toolchain.MavenElement.all;

import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.agent.internal.settings.UserEnvironment;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code ${NAME}} stands for in Maven's settings. A secret is never filled in. */
final class MavenProperties {
  /** Maven 4 takes a default after {@code :-}. */
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{([\\w.-]+)(?::-([^{}]*))?\\}");

  private static final Pattern OPTION = Pattern.compile("(?<!\\S)-D([\\w.-]+)=(\\S+)");

  /** Stops the expansion of a property that refers to itself. */
  private static final int MAX_DEPTH = 5;

  private final Map<String, String> fixed = new HashMap<>();
  private final Map<String, String> fromFiles = new HashMap<>();

  MavenProperties(UserEnvironment user) {
    String options = user.variable("MAVEN_OPTS").orElse("");
    OPTION
        .matcher(options)
        .results()
        .forEach(option -> fixed.put(option.group(1), option.group(2)));
    user.variables().forEach((name, value) -> fixed.put("env." + name, value));
    fixed.put("user.home", user.home().toString());
  }

  /** Maven 4's files, in its installation or in {@code .m2}. Later ones win. */
  void addFilesIn(Path folder) throws IOException {
    for (String name : List.of("maven-system", "maven-user", "maven")) {
      Properties file = SettingsFiles.readProperties(folder.resolve(name + ".properties"));
      file.stringPropertyNames().forEach(key -> fromFiles.put(key, file.getProperty(key)));
    }
  }

  /** A profile's properties are not passed in, so the URLs that use them are filled in here. */
  void addProfiles(List<MavenElement> settings) {
    for (MavenElement list : all(settings, "profiles/profile/properties")) {
      for (MavenElement property : list.children()) {
        fromFiles.putIfAbsent(
            property.element().getTagName(), property.element().getTextContent().strip());
      }
    }
  }

  String fill(String text) {
    String filled = text;
    for (int depth = 0; depth < MAX_DEPTH && filled.contains("${"); depth++) {
      filled = REFERENCE.matcher(filled).replaceAll(this::value);
    }
    return filled;
  }

  private String value(MatchResult reference) {
    String name = reference.group(1);
    String value = Secrets.isName(name) ? null : fixed.getOrDefault(name, fromFiles.get(name));
    String fallback = Objects.requireNonNullElse(reference.group(2), reference.group());
    return Matcher.quoteReplacement(Objects.requireNonNullElse(value, fallback));
  }
}

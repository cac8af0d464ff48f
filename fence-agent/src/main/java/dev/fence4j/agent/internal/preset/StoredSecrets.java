package dev.fence4j.agent.internal.preset;

import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the secrets that are written out in an agent's settings. */
final class StoredSecrets {
  /** Agents also take a variable's name, a template, a path or a command in a key's place. */
  private static final Pattern WRITTEN_OUT =
      Pattern.compile("(?![{!$/~]|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$)(Bearer )?[!-~]{10,8000}");

  /** opencode's names for the two tokens of a sign-in. */
  private static final Set<String> TOKENS = Set.of("access", "refresh");

  private StoredSecrets() {}

  static boolean isWrittenOut(String value) {
    return WRITTEN_OUT.matcher(value).matches();
  }

  /** The values that look like secrets, by their JSON pointers. */
  static Map<String, String> in(Path file) {
    Map<String, String> found = new LinkedHashMap<>();
    if (file.toString().matches("(?s).*\\.(jsonc?|toml)")) {
      try {
        collect(SettingsFiles.read(file), "", found);
      } catch (IOException malformed) {
        // Then it has no settings to name.
      }
    }
    return found;
  }

  private static void collect(JsonNode table, String pointer, Map<String, String> found) {
    for (Map.Entry<String, JsonNode> setting : table.properties()) {
      String name = setting.getKey();
      String text = setting.getValue().asText();
      if ((TOKENS.contains(name) || Secrets.isName(name))
          && isWrittenOut(text)
          // A word such as the name of a way to sign in has no digit.
          && text.chars().anyMatch(Character::isDigit)) {
        found.put(pointer + "/" + name, text);
      }
      collect(setting.getValue(), pointer + "/" + name, found);
    }
  }
}

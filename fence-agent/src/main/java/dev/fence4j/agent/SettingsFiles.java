package dev.fence4j.agent;

import dev.fence4j.FenceException;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.dataformat.toml.TomlFactory;
import dev.fence4j.shaded.jackson.dataformat.toml.TomlMapper;
import dev.fence4j.shaded.jackson.dataformat.yaml.YAMLFactory;
import dev.fence4j.shaded.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;

/** A tool's settings in a common format. An absent or blank file has none. */
final class SettingsFiles {
  private SettingsFiles() {}

  /** Empty if there is no such file. */
  static String text(Path file) throws IOException {
    return Files.isRegularFile(file) ? JsonText.decode(Files.readAllBytes(file)) : "";
  }

  /** In the format that the file's name gives. */
  static ObjectNode read(Path file) throws IOException {
    String name = file.toString();
    return read(
        file, name.endsWith(".toml") ? "TOML" : name.matches("(?s).*\\.ya?ml") ? "YAML" : "JSON");
  }

  static ObjectNode readToml(Path file) throws IOException {
    return read(file, "TOML");
  }

  /** For a file whose tool the launch may never start, or that its tool would pass over too. */
  static ObjectNode readOrWarn(Path file, Provision provision) throws IOException {
    try {
      return read(file);
    } catch (FenceException e) {
      provision.warn(e.problem() + ". They are left out: correct the file");
      return JsonNodeFactory.instance.objectNode();
    }
  }

  private static ObjectNode read(Path file, String format) throws IOException {
    String text = text(file);
    if (text.isBlank()) {
      return JsonNodeFactory.instance.objectNode();
    }
    JsonNode tree;
    try {
      tree =
          switch (format) {
            case "TOML" -> new TomlMapper(JsonText.unpooled(new TomlFactory())).readTree(text);
            case "YAML" -> new YAMLMapper(JsonText.unpooled(new YAMLFactory())).readTree(text);
            default -> JsonText.parseAsTools(text);
          };
    } catch (JsonProcessingException e) {
      // The parser's own message quotes text that may be a secret.
      throw PersonalSetup.unreadable(
          file, "not valid " + format + " at line " + JsonText.lineOf(e));
    }
    if (tree instanceof ObjectNode settings) {
      return settings;
    } else if (tree.isMissingNode() || tree.isNull()) {
      return JsonNodeFactory.instance.objectNode();
    }
    throw PersonalSetup.unreadable(file, "not " + format + " with keys and values");
  }

  static Properties readProperties(Path file) throws IOException {
    Properties properties = new Properties();
    if (Files.isRegularFile(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        properties.load(in);
      } catch (IllegalArgumentException e) {
        throw PersonalSetup.unreadable(file, "a backslash before u must be doubled");
      }
    }
    return properties;
  }

  /** Jackson would write an empty tree as {@code = {}}, which is not TOML. */
  static String toml(ObjectNode settings) throws JsonProcessingException {
    return settings.isEmpty()
        ? ""
        : new TomlMapper(JsonText.unpooled(new TomlFactory())).writeValueAsString(settings);
  }

  /** Adds {@code later} to {@code earlier}: tables merge, lists join, and other values replace. */
  static ObjectNode merge(ObjectNode earlier, JsonNode later) {
    for (Map.Entry<String, JsonNode> entry : later.properties()) {
      JsonNode value = entry.getValue();
      if (earlier.path(entry.getKey()) instanceof ObjectNode table && value.isObject()) {
        merge(table, value);
      } else if (earlier.path(entry.getKey()).isArray() && value.isArray()) {
        value.forEach(earlier.withArrayProperty(entry.getKey())::add);
      } else {
        earlier.set(entry.getKey(), value.deepCopy());
      }
    }
    return earlier;
  }
}

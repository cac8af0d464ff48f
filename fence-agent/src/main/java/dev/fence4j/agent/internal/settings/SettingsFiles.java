package dev.fence4j.agent.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.agent.internal.launch.PartFailures;
import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.core.StreamReadFeature;
import dev.fence4j.shaded.jackson.core.json.JsonReadFeature;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import dev.fence4j.shaded.jackson.databind.DeserializationFeature;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.json.JsonMapper;
import dev.fence4j.shaded.jackson.databind.node.JsonNodeFactory;
import dev.fence4j.shaded.jackson.databind.node.ObjectNode;
import dev.fence4j.shaded.jackson.dataformat.toml.TomlFactory;
import dev.fence4j.shaded.jackson.dataformat.toml.TomlMapper;
import dev.fence4j.shaded.jackson.dataformat.yaml.YAMLFactory;
import dev.fence4j.shaded.jackson.dataformat.yaml.YAMLMapper;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;

/** Reads and writes tools' settings files. An absent or blank file has no settings. */
public final class SettingsFiles {
  /** Reads JSON as people write it, with comments and trailing commas. */
  private static final JsonMapper MAPPER =
      JsonMapper.builder(unpooled(new JsonFactory()))
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private SettingsFiles() {}

  /** The default pool of buffers would keep this class loader in each of the host's threads. */
  private static <T extends JsonFactory> T unpooled(T factory) {
    factory.setRecyclerPool(JsonRecyclerPools.nonRecyclingPool());
    return factory;
  }

  /** Refuses a repeated key. In a tool's own settings, the last value counts instead. */
  public static JsonNode parseStrictly(byte[] bytes) throws IOException {
    return MAPPER.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION).readTree(bytes);
  }

  public static int lineOf(IOException failure) {
    return failure instanceof JsonProcessingException e && e.getLocation() != null
        ? e.getLocation().getLineNr()
        : 1;
  }

  /** For a file that its tool reads as UTF-8. Empty if there is no such file. */
  public static String text(Path file) throws IOException {
    String text = Files.isRegularFile(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    if (text.contains("\0")) {
      throw unreadable(file, "not UTF-8 text; save it as UTF-8");
    }
    return text.replaceFirst("^\uFEFF", "");
  }

  /** The file's name gives the format. */
  public static ObjectNode read(Path file) throws IOException {
    String name = file.toString();
    return read(
        file, name.endsWith(".toml") ? "TOML" : name.matches("(?s).*\\.ya?ml") ? "YAML" : "JSON");
  }

  public static ObjectNode read(Path file, String format) throws IOException {
    if (!Files.isRegularFile(file)) {
      return JsonNodeFactory.instance.objectNode();
    }
    JsonNode tree;
    try {
      tree =
          switch (format) {
            case "TOML" -> tomlMapper().readTree(text(file));
            case "YAML" -> new YAMLMapper(unpooled(new YAMLFactory())).readTree(text(file));
            default -> MAPPER.readTree(Files.readAllBytes(file));
          };
    } catch (JsonProcessingException | CharConversionException e) {
      throw malformed(file, format, e);
    }
    if (tree instanceof ObjectNode settings) {
      return settings;
    } else if (tree.isMissingNode() || tree.isNull()) {
      return JsonNodeFactory.instance.objectNode();
    }
    throw unreadable(file, "not " + format + " with keys and values");
  }

  public static Properties readProperties(Path file) throws IOException {
    Properties properties = new Properties();
    if (Files.isRegularFile(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        properties.load(in);
      } catch (IllegalArgumentException e) {
        throw unreadable(file, "a backslash before u must be doubled");
      }
    }
    return properties;
  }

  /** Jackson would write an empty tree as {@code = {}}, which is not TOML. */
  public static String toml(ObjectNode settings) throws JsonProcessingException {
    return settings.isEmpty() ? "" : tomlMapper().writeValueAsString(settings);
  }

  private static TomlMapper tomlMapper() {
    return new TomlMapper(unpooled(new TomlFactory()));
  }

  /** Leaves out the parser's own message, which quotes text that may be a secret. */
  static FenceException malformed(Path source, String format, IOException cause) {
    String what = String.valueOf(cause.getMessage()).startsWith("Invalid UTF") ? "UTF-8 " : "";
    return unreadable(source, "not valid " + what + format + " at line " + lineOf(cause));
  }

  public static FenceException unreadable(Path source, String cause) {
    return new FenceException(
        PartFailures.CODE,
        "Cannot learn the settings from %s: %s"
            .formatted(Text.quoted(source), Text.quoted(Urls.withoutLogin(cause))),
        "Correct it so that the tool works outside the fence, or leave that part out.");
  }

  /** Adds {@code later} to {@code earlier}: tables merge, lists join, and other values replace. */
  public static ObjectNode merge(ObjectNode earlier, JsonNode later) {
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

package dev.fence4j.agent;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.FenceException;
import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.core.StreamReadFeature;
import dev.fence4j.shaded.jackson.core.json.JsonReadFeature;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import dev.fence4j.shaded.jackson.databind.DeserializationFeature;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.json.JsonMapper;
import java.nio.charset.Charset;
import java.nio.file.Path;

/** JSON as people write it: with comments, trailing commas and a byte-order mark. */
final class JsonText {
  private static final JsonMapper MAPPER =
      JsonMapper.builder(unpooled(new JsonFactory()))
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private JsonText() {}

  /** The default pool of buffers would keep this class loader in each of the host's threads. */
  static <T extends JsonFactory> T unpooled(T factory) {
    factory.setRecyclerPool(JsonRecyclerPools.nonRecyclingPool());
    return factory;
  }

  static JsonNode parse(String text) throws JsonProcessingException {
    return MAPPER.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION).readTree(text);
  }

  /** As tools read their own settings: the last of a repeated key counts. */
  static JsonNode parseAsTools(String text) throws JsonProcessingException {
    return MAPPER.readTree(text);
  }

  /** The parser's own message is left out, since it quotes text that may be a secret. */
  static JsonNode answerOf(Path source, String text) throws FenceException {
    try {
      return parse(text);
    } catch (JsonProcessingException e) {
      throw PersonalSetup.unreadable(source, "not valid JSON at line " + lineOf(e));
    }
  }

  static int lineOf(JsonProcessingException e) {
    return e.getLocation() == null ? 1 : e.getLocation().getLineNr();
  }

  /** The first character is ASCII, so its zero byte tells UTF-16 where there is no mark. */
  static String decode(byte[] bytes) {
    Charset charset = UTF_8;
    if (bytes.length > 1 && (bytes[0] == 0 || bytes[0] == (byte) 0xFE)) {
      charset = UTF_16BE;
    } else if (bytes.length > 1 && (bytes[1] == 0 || bytes[0] == (byte) 0xFF)) {
      charset = UTF_16LE;
    }
    return new String(bytes, charset).replaceFirst("^\uFEFF+", "");
  }
}

package dev.fence4j.agent.internal.settings;

import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.core.StreamReadFeature;
import dev.fence4j.shaded.jackson.core.json.JsonReadFeature;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import dev.fence4j.shaded.jackson.databind.DeserializationFeature;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.json.JsonMapper;
import java.io.IOException;

/** JSON as people write it: with comments, trailing commas and a byte-order mark. */
public final class JsonText {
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

  /** Refuses a repeated key. */
  public static JsonNode parseStrictly(byte[] bytes) throws IOException {
    return MAPPER.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION).readTree(bytes);
  }

  /** Reads as tools read their own settings: the last value of a repeated key counts. */
  static JsonNode parse(byte[] bytes) throws IOException {
    return MAPPER.readTree(bytes);
  }

  public static int lineOf(IOException failure) {
    return failure instanceof JsonProcessingException e && e.getLocation() != null
        ? e.getLocation().getLineNr()
        : 1;
  }
}

package dev.fence4j.config;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The schemas as the jar has them, under a validator that is not ours. */
final class Schemas {
  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);
  private static final Map<String, Schema> LOADED = new HashMap<>();

  private Schemas() {}

  static String text(String format) throws IOException {
    return TestHome.resource("/META-INF/fence/schemas/" + format + "-1.schema.json");
  }

  static synchronized List<?> violations(String format, String json) throws IOException {
    if (!LOADED.containsKey(format)) {
      LOADED.put(format, REGISTRY.getSchema(text(format), InputFormat.JSON));
    }
    return LOADED.get(format).validate(json, InputFormat.JSON);
  }
}

package dev.fence4j.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonGenerator;
import dev.fence4j.shaded.jackson.core.io.JsonStringEncoder;
import dev.fence4j.shaded.jackson.core.util.DefaultIndenter;
import dev.fence4j.shaded.jackson.core.util.DefaultPrettyPrinter;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import dev.fence4j.shaded.jackson.core.util.Separators;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes maps, lists, streams, numbers and booleans as JSON, and anything else as its text. */
final class JsonWriter {
  /** The default pool would keep this class loader in each of the host's threads. */
  private static final JsonFactory FACTORY =
      JsonFactory.builder().recyclerPool(JsonRecyclerPools.nonRecyclingPool()).build();

  private JsonWriter() {}

  /** Names and values in turn. An empty {@link Optional} leaves its name out. */
  static Map<String, Object> object(Object... namesAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      String name = (String) namesAndValues[i];
      Object value = namesAndValues[i + 1];
      if (value instanceof Optional<?> optional) {
        optional.ifPresent(present -> object.put(name, present));
      } else {
        object.put(name, value);
      }
    }
    return object;
  }

  /** As UTF-8, a value at a time. The stream is left open. */
  static void write(Map<String, Object> document, OutputStream bytes) throws IOException {
    Separators separators =
        Separators.createDefaultInstance()
            .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
            .withArrayEmptySeparator("");
    DefaultIndenter indenter = new DefaultIndenter("  ", "\n");
    try (JsonGenerator out = FACTORY.createGenerator(new OutputStreamWriter(bytes, UTF_8))) {
      out.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET);
      out.setPrettyPrinter(
          new DefaultPrettyPrinter(separators)
              .withArrayIndenter(indenter)
              .withObjectIndenter(indenter));
      write(document, out);
      out.writeRaw('\n');
    }
  }

  private static void write(Object value, JsonGenerator out) throws IOException {
    if (value instanceof Map<?, ?> members) {
      out.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        out.writeFieldName(member.getKey().toString());
        write(member.getValue(), out);
      }
      out.writeEndObject();
    } else if (value instanceof Stream<?> items) {
      out.writeStartArray();
      for (Iterator<?> each = items.iterator(); each.hasNext(); ) {
        write(each.next(), out);
      }
      out.writeEndArray();
    } else if (value instanceof Collection<?> items) {
      write(items.stream(), out);
    } else if (value instanceof Number number) {
      out.writeNumber(number.longValue());
    } else if (value instanceof Boolean flag) {
      out.writeBoolean(flag);
    } else {
      // JSON lets C1 controls and direction marks stand raw, and people print these files.
      String quoted = new String(JsonStringEncoder.getInstance().quoteAsString(value.toString()));
      out.writeRawValue('"' + Text.printable(quoted) + '"');
    }
  }
}

package dev.fence4j.config.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.core.util.DefaultIndenter;
import dev.fence4j.shaded.jackson.core.util.DefaultPrettyPrinter;
import dev.fence4j.shaded.jackson.core.util.Separators;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import dev.fence4j.shaded.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a tree of maps, lists, iterators and plain values as JSON. */
public final class JsonWriter {
  private static final DefaultIndenter INDENTER = new DefaultIndenter("  ", "\n");
  private static final Separators SEPARATORS =
      Separators.createDefaultInstance()
          .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
          .withArrayEmptySeparator("");
  private static final ObjectWriter WRITER =
      new ObjectMapper(JsonReader.FACTORY.copy())
          .writer(
              new DefaultPrettyPrinter(SEPARATORS)
                  .withArrayIndenter(INDENTER)
                  .withObjectIndenter(INDENTER));

  private JsonWriter() {}

  /** Takes names and values in turn. An empty {@link Optional} leaves its name out. */
  public static Map<String, Object> object(Object... namesAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      String name = (String) namesAndValues[i];
      Object value = namesAndValues[i + 1];
      (value instanceof Optional<?> optional ? optional : Optional.of(value))
          .ifPresent(present -> object.put(name, present));
    }
    return object;
  }

  /** Writes UTF-8, without holding the whole text in memory. The stream is left open. */
  public static void write(Map<String, Object> document, OutputStream bytes) throws IOException {
    Writer printable =
        new OutputStreamWriter(bytes, UTF_8) {
          /** JSON allows raw C1 controls and direction marks, and people print these files. */
          @Override
          public void write(char[] text, int start, int length) throws IOException {
            String[] lines = new String(text, start, length).split("\n", -1);
            write(Stream.of(lines).map(Text::printable).collect(Collectors.joining("\n")));
          }

          @Override
          public void close() throws IOException {
            append('\n').flush();
          }
        };
    WRITER.writeValue(printable, document);
  }
}

package dev.fence4j.config.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.config.ConfigException;
import dev.fence4j.shaded.jackson.core.JsonFactory;
import dev.fence4j.shaded.jackson.core.JsonLocation;
import dev.fence4j.shaded.jackson.core.JsonParser;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.core.JsonStreamContext;
import dev.fence4j.shaded.jackson.core.JsonToken;
import dev.fence4j.shaded.jackson.core.StreamReadConstraints;
import dev.fence4j.shaded.jackson.core.StreamReadFeature;
import dev.fence4j.shaded.jackson.core.exc.StreamConstraintsException;
import dev.fence4j.shaded.jackson.core.io.JsonEOFException;
import dev.fence4j.shaded.jackson.core.json.JsonReadFeature;
import dev.fence4j.shaded.jackson.core.util.JsonRecyclerPools;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Parses JSON as people write it, into values that know their line and key. */
public final class JsonReader {
  private static final int LONGEST_KEY_SHOWN = 60;
  private static final int NEAR_BYTES = 3;
  static final JsonFactory FACTORY =
      JsonFactory.builder()
          // The default pool would keep this class loader in each of the host's threads.
          .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Limits.LONGEST_TEXT)
                  .maxDocumentLength(Limits.RECORD.bytes())
                  .build())
          .build();

  private final JsonParser parser;
  private final Limits limits;
  private final Problems problems;
  private final Map<String, Consumer<Value>> streamed;
  private int values;
  private int dropped;

  private JsonReader(
      JsonParser parser, Limits limits, Path file, Map<String, Consumer<Value>> streamed) {
    this.parser = parser;
    this.limits = limits;
    this.problems = new Problems(file);
    this.streamed = streamed;
  }

  static Value read(Path file, byte[] bytes) throws IOException {
    // Jackson refuses invalid UTF-8. For invalid UTF-16 it silently gives U+FFFD, which may be in a
    // path, or in place of the line break that ends a comment.
    try (JsonParser parser = FACTORY.createParser(bytes)) {
      if (parser.getInputSource() instanceof Reader utf16
          && new BufferedReader(utf16).lines().anyMatch(line -> line.contains("\uFFFD"))) {
        throw ConfigException.of(file, "the text is not valid UTF-16", "save the file as UTF-8");
      }
    }
    try (JsonParser parser = FACTORY.createParser(bytes)) {
      return new JsonReader(parser, Limits.SETTINGS, file, Map.of()).read(bytes);
    }
  }

  /**
   * Reads a record, which may not fit in memory. The items of each list whose key is in {@code
   * streamed} go to that consumer, and the list is empty in the result.
   */
  public static Value read(Path file, InputStream in, Map<String, Consumer<Value>> streamed)
      throws IOException {
    try (JsonParser parser = FACTORY.createParser(in)) {
      return new JsonReader(parser, Limits.RECORD, file, streamed).read(new byte[0]);
    }
  }

  /** The file's bytes, if they are in memory, serve only to explain an error. */
  private Value read(byte[] bytes) throws IOException {
    try {
      return document();
    } catch (JsonProcessingException e) {
      int at = (int) Math.max(0, Math.min(placeOf(e).getByteOffset(), bytes.length));
      int from = Math.max(0, at - NEAR_BYTES);
      throw malformed(
          e, new String(bytes, from, Math.min(at + NEAR_BYTES, bytes.length) - from, UTF_8));
    }
  }

  private Value document() throws IOException {
    JsonToken first = parser.nextToken();
    if (first != JsonToken.START_OBJECT) {
      String problem = first == null ? "the file is empty" : "the file is not a JSON object";
      String remedy = "the least that it can hold is {\"version\": 1}";
      throw problems.fatal(first == null ? 1 : line(), "", problem, remedy);
    }
    Value root = value("", line(), 1);
    if (parser.nextToken() != null) {
      throw problems.fatal(line(), "", "more follows the closing brace", "keep to one object");
    }
    Value version = root.need("version", "add \"version\": 1");
    long number = version.number(1, Integer.MAX_VALUE, "write 1");
    if (number > 1) {
      // Reported alone: the other keys may be right for that version.
      String problem = "this Fence reads version 1, not " + number;
      throw problems.alone(version.line(), "version", problem, "upgrade Fence, or write 1");
    }
    return root;
  }

  private Value value(String key, int line, int depth) throws IOException {
    if (depth > Limits.DEPTH) {
      throw problems.fatal(
          line, key, "nested more than " + Limits.DEPTH + " deep", "remove the extra brackets");
    }
    if (++values > limits.values()) {
      throw problems.fatal(
          line, key, "the file has more than " + limits.values() + " values", "shorten its lists");
    }
    if (values - dropped > limits.held()) {
      String problem = "the file has more than " + limits.held() + " values beside its events";
      throw problems.fatal(line, key, problem, "shorten its lists");
    }
    Object content =
        switch (parser.currentToken()) {
          case START_OBJECT -> members(key, depth);
          case START_ARRAY -> items(key, depth);
          case VALUE_STRING -> parser.getText();
          case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> new Value.Numeral(parser.getText());
          case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
          default -> Value.Nothing.NULL;
        };
    return new Value(problems, key, line, content);
  }

  private Value.Members members(String parent, int depth) throws IOException {
    Map<String, Value> members = new LinkedHashMap<>();
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = parser.currentName();
      String key = keyOf(parent, name);
      int line = line();
      parser.nextToken();
      Value earlier = members.putIfAbsent(name, value(key, line, depth + 1));
      if (earlier != null) {
        problems.add(line, key, "repeated key", "merge it with the one on line " + earlier.line());
      }
    }
    return new Value.Members(members, new LinkedHashSet<>());
  }

  private Value.Items items(String parent, int depth) throws IOException {
    List<Value> items = new ArrayList<>();
    Consumer<Value> consumer = depth == 2 ? streamed.get(parent) : null;
    for (int index = 0; parser.nextToken() != JsonToken.END_ARRAY; index++) {
      int before = values;
      Value item = value(parent + "[" + index + "]", line(), depth + 1);
      if (consumer == null) {
        items.add(item);
      } else {
        consumer.accept(item);
        dropped += values - before;
      }
    }
    return new Value.Items(items);
  }

  private static String keyOf(String parent, String name) {
    boolean fits = name.length() <= LONGEST_KEY_SHOWN;
    return Value.keyOf(parent, fits ? name : name.substring(0, LONGEST_KEY_SHOWN) + "...");
  }

  /** The last key that the parser reached, which may be ahead of the tokens that it returned. */
  private static String keyAt(JsonStreamContext at) {
    if (at.inRoot()) {
      return "";
    }
    String parent = keyAt(at.getParent());
    if (at.inArray()) {
      return parent + "[" + at.getCurrentIndex() + "]";
    }
    return at.hasCurrentName() ? keyOf(parent, at.getCurrentName()) : parent;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }

  private JsonLocation placeOf(JsonProcessingException e) {
    return Objects.requireNonNullElse(e.getLocation(), parser.currentLocation());
  }

  private ConfigException fatal(JsonProcessingException e, String description, String remedy) {
    return problems.fatal(
        placeOf(e).getLineNr(), keyAt(parser.getParsingContext()), description, remedy);
  }

  /** Avoids the parser's messages, which name its options and quote text that may be a secret. */
  private ConfigException malformed(JsonProcessingException e, String near) {
    String message = String.valueOf(e.getOriginalMessage());
    if (e instanceof JsonEOFException || message.startsWith("Unexpected end-of-input")) {
      return fatal(e, "the file ends too soon", "close each quote, bracket and brace");
    }
    if (e instanceof StreamConstraintsException) {
      return fatal(e, "this value, or the file, is too long", "check that it is the right file");
    }
    // Jackson calls some valid characters invalid UTF-8 when they stand outside a string.
    String found = near + message.replaceFirst("(?s)^(?:Unexpected character \\('(.)')?.*", "$1");
    String remedy;
    if (found.matches("(?s).*[\u2018\u2019\u201C\u201D\u201E].*")
        || message.contains("(code 39)")) {
      remedy = "use straight double quotes";
    } else if (found.contains("\u00A0")) {
      remedy = "replace the no-break space with a plain one";
    } else if (found.contains("\uFEFF")) {
      remedy = "remove the extra byte-order mark";
    } else if (message.startsWith("Invalid UTF-8")) {
      return fatal(e, "the text is not valid UTF-8", "save the file as UTF-8");
    } else if (found.contains("`")) {
      remedy = "remove the Markdown fence";
    } else if (message.contains("escape") && !message.contains("unquoted")) {
      remedy = "separate folders with /, and write a backslash as \\\\";
    } else if (message.contains("comma")) {
      remedy = "put a comma between entries";
    } else {
      remedy = "put keys and text in double quotes, and check the commas and brackets";
    }
    return fatal(e, "not valid JSON at column " + placeOf(e).getColumnNr(), remedy);
  }
}

package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.databind.DeserializationFeature;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.util.Optional;

/**
 * A call's arguments. Models quote numbers and send null for what they leave out, so both are
 * accepted.
 */
final class Arguments {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final JsonNode object;

  Arguments(String json) throws BadCall {
    try {
      object = JSON.readTree(json.isBlank() ? "{}" : json);
    } catch (JsonProcessingException e) {
      throw new BadCall(
          "The arguments are not valid JSON: "
              + Text.quoted(e.getOriginalMessage())
              + ". Send one JSON object.");
    }
    if (!object.isObject()) {
      throw new BadCall("The arguments must be one JSON object, with a key for each.");
    }
  }

  private Optional<JsonNode> get(String name) {
    return Optional.ofNullable(object.get(name)).filter(value -> !value.isNull());
  }

  /** Any text that UTF-8 can hold. */
  String content(String name) throws BadCall {
    JsonNode value =
        get(name)
            .orElseThrow(
                () -> new BadCall("The argument " + name + " is missing. Send it as a string."));
    if (!value.isTextual()) {
      throw new BadCall("The argument " + name + " must be a string.");
    } else if (!UTF_8.newEncoder().canEncode(value.asText())) {
      throw new BadCall(
          "The argument " + name + " holds half of a surrogate pair. Send whole characters.");
    }
    return value.asText();
  }

  /** Text that a shell can hold, and that is not blank. */
  String text(String name) throws BadCall {
    String text = content(name);
    if (text.isBlank() || text.contains("\0")) {
      throw new BadCall("The argument " + name + " must not be empty or hold a NUL character.");
    }
    return text;
  }

  Optional<String> optionalText(String name) throws BadCall {
    return isGiven(name) ? Optional.of(text(name)) : Optional.empty();
  }

  private boolean isGiven(String name) {
    return get(name).filter(value -> !value.isTextual() || !value.asText().isEmpty()).isPresent();
  }

  /** A string or a number, as text. */
  String id(String name) throws BadCall {
    return get(name).filter(JsonNode::isNumber).isPresent()
        ? object.get(name).asText()
        : text(name).strip();
  }

  /** Empty for 0 too, which models send to mean the default. */
  Optional<Double> positive(String name) throws BadCall {
    String text = isGiven(name) ? object.get(name).asText().strip() : "0";
    if (!text.matches("\\d{1,18}(\\.\\d+)?")) {
      throw new BadCall("The argument " + name + " must be a positive number, or be left out.");
    }
    return Optional.of(Double.valueOf(text)).filter(number -> number > 0);
  }

  boolean flag(String name) throws BadCall {
    String text = isGiven(name) ? object.get(name).asText() : "false";
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw new BadCall("The argument " + name + " must be true or false.");
    }
    return Boolean.parseBoolean(text);
  }
}

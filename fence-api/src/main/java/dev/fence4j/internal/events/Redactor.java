package dev.fence4j.internal.events;

import dev.fence4j.internal.net.BoundaryKey;
import dev.fence4j.spi.WrapRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Removes the values of a launch's variables and keys from text that the child may have influenced.
 */
public final class Redactor {
  /** Shorter values, such as 1 or true, are no secrets and are found in every other path. */
  private static final int SHORTEST = 6;

  /** The longest first, so that a value which starts with another is taken out whole. */
  private final List<Map.Entry<String, String>> variables;

  public Redactor(WrapRequest request, List<BoundaryKey> keys) {
    variables =
        Stream.concat(
                keys.stream().map(key -> Map.entry(key.variable, key.firstValue)),
                request.givenVariables().stream()
                    .map(name -> Map.entry(name, request.environment().getOrDefault(name, ""))))
            .filter(variable -> variable.getValue().length() >= SHORTEST)
            .sorted(Comparator.comparingInt(variable -> -variable.getValue().length()))
            .toList();
  }

  public String redact(String text) {
    if (variables.isEmpty()) {
      return text;
    }
    StringBuilder out = new StringBuilder();
    int at = 0;
    while (at < text.length()) {
      at += append(text, at, out);
    }
    return out.toString();
  }

  /** Appends what starts here, and returns how much of the text that used. */
  private int append(String text, int at, StringBuilder out) {
    for (Map.Entry<String, String> variable : variables) {
      String value = variable.getValue();
      // The proxy reports a host in lower case.
      if (text.regionMatches(true, at, value, 0, value.length())) {
        out.append("${").append(variable.getKey()).append('}');
        return value.length();
      }
    }
    out.append(text.charAt(at));
    return 1;
  }
}

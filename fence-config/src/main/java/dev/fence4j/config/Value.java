package dev.fence4j.config;

import dev.fence4j.internal.util.Text;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A place in a parsed file. Asking it for the wrong type notes a problem and gives a harmless
 * value, so that reading goes on and finds the other problems too.
 */
final class Value {
  record Members(Map<String, Value> byName) {}

  record Items(List<Value> all) {}

  record Numeral(String text) {}

  enum Nothing {
    NULL,
    ABSENT
  }

  private final Problems problems;
  private final String key;
  private final int line;
  private final Object content;

  Value(Problems problems, String key, int line, Object content) {
    this.problems = problems;
    this.key = key;
    this.line = line;
    this.content = content;
  }

  static String keyOf(String parent, String name) {
    return parent.isEmpty() ? name : parent + "." + name;
  }

  int line() {
    return line;
  }

  boolean isPresent() {
    return !content.equals(Nothing.ABSENT);
  }

  boolean isObject() {
    return content instanceof Members;
  }

  /** Whether it is that text or that boolean, with no complaint if it is anything else. */
  boolean is(Object expected) {
    return content.equals(expected);
  }

  void refuse(String description, String remedy) {
    problems.add(line, key, description, remedy);
  }

  /** Throws if anything was wrong anywhere in the file. */
  void finish() throws ConfigException {
    problems.throwIfAny();
  }

  Value get(String name) {
    Value member = content instanceof Members members ? members.byName().get(name) : null;
    return member != null ? member : new Value(problems, keyOf(key, name), line, Nothing.ABSENT);
  }

  Value need(String name) {
    return need(name, "add it");
  }

  Value need(String name, String remedy) {
    Value member = get(name);
    if (isObject() && !member.isPresent()) {
      member.refuse("missing", remedy);
    }
    return member;
  }

  /** Expects an object with no other keys than these. */
  Value keys(String... known) {
    return keys(List.of(known), name -> Optional.empty());
  }

  /** As above; {@code elsewhere} knows where a key belongs that is not for this file. */
  Value keys(Collection<String> known, Function<String, Optional<String>> elsewhere) {
    if (!(content instanceof Members members)) {
      wrongType("an object", "write it in braces");
      return this;
    }
    for (Map.Entry<String, Value> member : members.byName().entrySet()) {
      String name = member.getKey();
      if (!known.contains(name)) {
        Optional<String> place = elsewhere.apply(name);
        member
            .getValue()
            .refuse(
                place.isPresent() ? "not allowed in this file" : "unknown key",
                place.orElseGet(() -> suggest(name, known)));
      }
    }
    return this;
  }

  List<Value> items() {
    if (content instanceof Items items) {
      return items.all();
    }
    wrongType("a list", "write it in brackets, as in [\"one\", \"two\"], or leave the key out");
    return List.of();
  }

  Optional<String> text() {
    if (content instanceof String text) {
      return Optional.of(text);
    }
    wrongType("text", "write one value in double quotes");
    return Optional.empty();
  }

  List<String> texts() {
    return items().stream().flatMap(item -> item.text().stream()).toList();
  }

  /** The text as {@code parser} reads it, which throws {@link Malformed} for what it cannot. */
  <T> Optional<T> as(Function<String, T> parser) {
    try {
      return text().map(parser);
    } catch (Malformed e) {
      refuse(e.description(), e.remedy());
      return Optional.empty();
    }
  }

  /** One of these words, whatever its case and however its parts are joined. */
  Optional<String> oneOf(String what, Collection<String> words) {
    return as(
        text ->
            words.stream()
                .filter(word -> Spelling.plain(word).equals(Spelling.plain(text)))
                .findFirst()
                .orElseThrow(
                    () ->
                        new Malformed(
                            "unknown " + what + " " + Text.quoted(text), suggest(text, words))));
  }

  boolean flag() {
    if (content instanceof Boolean flag) {
      return flag;
    }
    wrongType("true or false", "write one of them, with no quotes");
    return false;
  }

  long number(long least, long most, String remedy) {
    if (!(content instanceof Numeral numeral)) {
      wrongType("a number", remedy + ", with no quotes");
      return least;
    }
    Long whole = whole(numeral.text());
    if (whole == null || whole < least || whole > most) {
      refuse(Text.quoted(numeral.text()) + " is out of range", remedy);
      return least;
    }
    return whole;
  }

  private static @Nullable Long whole(String numeral) {
    try {
      return new BigDecimal(numeral).longValueExact();
    } catch (ArithmeticException | NumberFormatException notWhole) {
      return null;
    }
  }

  private String suggest(String word, Collection<String> known) {
    // Comparing spellings is the slow part, and past the hundredth problem nobody reads the answer.
    return problems.isFull() ? "" : Spelling.suggest(word, known);
  }

  private void wrongType(String expected, String remedy) {
    if (isPresent()) {
      refuse("expected " + expected + ", found " + type(), remedy);
    }
  }

  private String type() {
    if (content instanceof Members) {
      return "an object";
    } else if (content instanceof Items) {
      return "a list";
    } else if (content instanceof Numeral) {
      return "a number";
    } else if (content instanceof String) {
      return "text";
    }
    return content instanceof Boolean ? content.toString() : "null";
  }
}

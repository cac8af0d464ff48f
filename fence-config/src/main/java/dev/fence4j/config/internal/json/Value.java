package dev.fence4j.config.internal.json;

import dev.fence4j.config.ConfigException;
import dev.fence4j.internal.util.Text;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A value in a parsed file, with its line and key. Asking for the wrong type records a problem and
 * returns a harmless default, so that reading goes on and finds the other problems too.
 */
public final class Value {
  /** {@code asked} collects the names that {@link #get} is called with. */
  record Members(Map<String, Value> byName, Set<String> asked) {}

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

  public boolean isPresent() {
    return !content.equals(Nothing.ABSENT);
  }

  public boolean isObject() {
    return content instanceof Members;
  }

  public boolean isText() {
    return content instanceof String;
  }

  /** Runs a step that throws one of fence-api's errors if this value is wrong. */
  public void apply(Runnable step) {
    try {
      step.run();
    } catch (IllegalArgumentException e) {
      refuse(Malformed.from(e));
    }
  }

  /** Whether it equals that text or boolean. Another type is not recorded as a problem. */
  public boolean is(Object expected) {
    return content.equals(expected);
  }

  public void refuse(String description, String remedy) {
    problems.add(line, key, description, remedy);
  }

  public void refuse(Malformed cause) {
    refuse(cause.description, cause.remedy);
  }

  /** Throws if anything was wrong anywhere in the file. */
  public void finish() throws ConfigException {
    problems.throwIfAny();
  }

  public Value get(String name) {
    Value member = null;
    if (content instanceof Members members) {
      members.asked().add(name);
      member = members.byName().get(name);
    }
    return member != null ? member : new Value(problems, keyOf(key, name), line, Nothing.ABSENT);
  }

  public Value need(String name) {
    return need(name, "add it");
  }

  Value need(String name, String remedy) {
    Value member = get(name);
    if (isObject() && !member.isPresent()) {
      member.refuse("missing", remedy);
    }
    return member;
  }

  /** Reads an object with {@code reader}, and refuses each key that the reader did not ask for. */
  public <T> T object(Function<Value, T> reader) {
    T result = reader.apply(this);
    refuseOtherKeys();
    return result;
  }

  /** Refuses each key of this object that has not been asked for. */
  public void refuseOtherKeys() {
    keys(content instanceof Members members ? members.asked() : Set.of(), name -> false, "");
  }

  /** Expects an object with only these keys. {@code remedy} is for a key of another file. */
  public void keys(Collection<String> known, Predicate<String> belongsElsewhere, String remedy) {
    if (!(content instanceof Members members)) {
      wrongType("an object", "write it in braces");
      return;
    }
    for (Map.Entry<String, Value> member : members.byName().entrySet()) {
      String name = member.getKey();
      if (known.contains(name)) {
        continue;
      }
      if (belongsElsewhere.test(name)) {
        member.getValue().refuse("not allowed in this file", remedy);
      } else {
        member.getValue().refuse("unknown key", suggest(name, known));
      }
    }
  }

  public List<Value> items() {
    if (content instanceof Items items) {
      return items.all();
    }
    wrongType("a list", "write it in brackets, as in [\"one\", \"two\"], or leave the key out");
    return List.of();
  }

  public Optional<String> text() {
    if (content instanceof String text) {
      return Optional.of(text);
    }
    wrongType("text", "write one value in double quotes");
    return Optional.empty();
  }

  public List<String> texts() {
    return items().stream().flatMap(item -> item.text().stream()).toList();
  }

  /** Converts the text. The parser throws {@link Malformed} for text that it cannot read. */
  public <T> Optional<T> as(Function<String, T> parser) {
    try {
      return text().map(parser);
    } catch (Malformed e) {
      refuse(e);
      return Optional.empty();
    }
  }

  /** One of these words, whatever its case and however its parts are joined. */
  public Optional<String> oneOf(String what, Collection<String> words) {
    return as(
        text -> {
          for (String word : words) {
            if (Spelling.plain(word).equals(Spelling.plain(text))) {
              return word;
            }
          }
          throw new Malformed("unknown " + what + " " + Text.quoted(text), suggest(text, words));
        });
  }

  /** The text of a key that must be there. */
  public String text(String name) {
    return need(name).text().orElse("");
  }

  /** The time at a key that must be there. */
  public Instant time(String name) {
    return need(name).as(Value::instant).orElse(Instant.EPOCH);
  }

  private static Instant instant(String text) {
    try {
      return Instant.parse(text.replace(' ', 'T'));
    } catch (DateTimeException e) {
      throw new Malformed(Text.quoted(text) + " is not a time", "write it as 2026-01-31T12:00:00Z");
    }
  }

  public boolean flag() {
    if (content instanceof Boolean flag) {
      return flag;
    }
    wrongType("true or false", "write one of them, with no quotes");
    return false;
  }

  public long number(long least, long most, String remedy) {
    if (!(content instanceof Numeral numeral)) {
      wrongType("a number", remedy + ", with no quotes");
      return least;
    }
    try {
      long whole = new BigDecimal(numeral.text()).longValueExact();
      if (whole >= least && whole <= most) {
        return whole;
      }
    } catch (ArithmeticException | NumberFormatException notWhole) {
      // Refused below.
    }
    refuse(Text.quoted(numeral.text()) + " is out of range", remedy);
    return least;
  }

  /** A number that need not be whole. */
  public Optional<Double> decimal() {
    if (content instanceof Numeral numeral) {
      return Optional.of(Double.parseDouble(numeral.text()));
    }
    wrongType("a number", "write one, with no quotes");
    return Optional.empty();
  }

  private String suggest(String word, Collection<String> known) {
    // Comparing spellings is slow, and problems after the hundredth are not shown.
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

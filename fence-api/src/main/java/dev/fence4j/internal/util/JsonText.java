package dev.fence4j.internal.util;

import java.util.List;
import java.util.StringJoiner;

/** Writes one JSON object on one line, for a module that must load no JSON library. */
public final class JsonText {
  private final StringJoiner members = new StringJoiner(",", "{", "}");

  public JsonText text(String name, String value) {
    return json(name, quote(value));
  }

  public JsonText number(String name, long value) {
    return json(name, Long.toString(value));
  }

  /** Each item is already JSON. */
  public JsonText array(String name, List<String> items) {
    return json(name, "[" + String.join(",", items) + "]");
  }

  /** The value is already JSON. */
  public JsonText json(String name, String value) {
    members.add(quote(name) + ":" + value);
    return this;
  }

  /** The escapes of {@link Text#printable} are JSON's too, so the result is safe to print. */
  private static String quote(String text) {
    return '"' + Text.printable(text.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
  }

  @Override
  public String toString() {
    return members.toString();
  }
}

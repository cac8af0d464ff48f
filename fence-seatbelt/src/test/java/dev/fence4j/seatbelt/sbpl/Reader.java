package dev.fence4j.seatbelt.sbpl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** Reads SBPL's S-expressions: a form is a list, a symbol or a {@link Quoted} string. */
public final class Reader {
  private static final int LONGEST_STRING = 1_000;

  /** A string, as against a symbol. */
  public record Quoted(String text) {}

  private final String source;
  private int at;

  private Reader(String source) {
    this.source = source;
  }

  public static List<Object> forms(String source) {
    Reader reader = new Reader(source);
    List<Object> forms = reader.sequence();
    if (reader.at < source.length()) {
      throw new IllegalArgumentException("Stray ) at " + reader.at);
    }
    return forms;
  }

  private List<Object> sequence() {
    List<Object> items = new ArrayList<>();
    while (at < source.length() && source.charAt(at) != ')') {
      char c = source.charAt(at);
      if (Character.isWhitespace(c)) {
        at++;
      } else if (c == ';') {
        int end = source.indexOf('\n', at);
        at = end < 0 ? source.length() : end;
      } else if (c == '(') {
        at++;
        items.add(sequence());
        next();
      } else if (c == '"' || source.startsWith("#\"", at)) {
        items.add(string());
      } else {
        items.add(symbol());
      }
    }
    return items;
  }

  private Quoted string() {
    boolean raw = next() == '#';
    at += raw ? 1 : 0;
    StringBuilder text = new StringBuilder();
    for (char c = next(); c != '"'; c = next()) {
      if (Character.isISOControl(c)) {
        throw new IllegalArgumentException("Control character in a string at " + at);
      }
      if (c == '\\' && !raw) {
        c = next();
        if (c != '\\' && c != '"') {
          throw new IllegalArgumentException("Unproven escape at " + at);
        }
      }
      text.append(c);
    }
    if (text.toString().getBytes(UTF_8).length > LONGEST_STRING) {
      throw new IllegalArgumentException("Error reading string");
    }
    return new Quoted(text.toString());
  }

  private String symbol() {
    int start = at;
    while (at < source.length() && " \n\t();\"".indexOf(source.charAt(at)) < 0) {
      at++;
    }
    return source.substring(start, at);
  }

  private char next() {
    if (at == source.length()) {
      throw new IllegalArgumentException("Unexpected end");
    }
    return source.charAt(at++);
  }
}

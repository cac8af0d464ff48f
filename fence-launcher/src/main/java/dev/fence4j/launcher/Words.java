package dev.fence4j.launcher;

import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A file of words that each end in a zero byte, as the launcher and bubblewrap read. No word can
 * hold that byte, so nothing is quoted and no text can become an instruction.
 */
public final class Words {
  private static final Pattern PLAIN = Pattern.compile("[^\\s\"\\\\]+");

  private record Line(List<String> words, List<String> shown) {}

  private final List<Line> lines = new ArrayList<>();
  private int count;

  /** Adds one instruction. */
  public Words add(Object... words) {
    List<String> line = texts(words);
    return add(line, line);
  }

  /** Adds an instruction whose operand is secret or unreadable, with what to show in its place. */
  public Words addHidden(String directive, String operand, String shown) {
    return add(texts(directive, operand), List.of(directive, shown));
  }

  private Words add(List<String> words, List<String> shown) {
    lines.add(new Line(words, shown));
    count += words.size();
    return this;
  }

  private static List<String> texts(Object... words) {
    List<String> texts = new ArrayList<>(words.length);
    for (Object word : words) {
      String text = word.toString();
      if (text.indexOf('\0') >= 0) {
        throw new IllegalArgumentException("A word of " + words[0] + " holds NUL");
      }
      texts.add(text);
    }
    return texts;
  }

  public int count() {
    return count;
  }

  public byte[] toBytes(Charset charset) {
    StringBuilder text = new StringBuilder();
    for (Line line : lines) {
      for (String word : line.words()) {
        text.append(word).append('\0');
      }
    }
    return text.toString().getBytes(charset);
  }

  /** An instruction a line, for a person, with no hidden operand. */
  @Override
  public String toString() {
    return lines.stream()
        .map(line -> line.shown().stream().map(Words::show).collect(Collectors.joining(" ")))
        .collect(Collectors.joining("\n"));
  }

  private static String show(String word) {
    if (PLAIN.matcher(word).matches()) {
      return word;
    }
    String escaped = word.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"' + escaped.replace("\r", "\\r").replace("\n", "\\n") + '"';
  }
}

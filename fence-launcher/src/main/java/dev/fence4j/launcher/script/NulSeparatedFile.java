package dev.fence4j.launcher.script;

import dev.fence4j.spi.GeneratedFile;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A file of words that each end in a zero byte, as the launcher and bubblewrap read. No word can
 * hold that byte, so nothing is quoted and no text can become an instruction.
 */
public final class NulSeparatedFile {
  private final StringBuilder content = new StringBuilder();
  private final List<Object[]> preview = new ArrayList<>();
  private int count;

  /** Adds one instruction. */
  public NulSeparatedFile add(Object... words) {
    return append(words, words);
  }

  /** Adds an instruction whose operand is secret or unreadable, with what a plan shows instead. */
  NulSeparatedFile addHidden(String verb, String operand, String shown) {
    return append(new Object[] {verb, operand}, new Object[] {verb, shown});
  }

  private NulSeparatedFile append(Object[] words, Object[] shown) {
    for (Object word : words) {
      String text = word.toString();
      if (text.indexOf('\0') >= 0) {
        throw new IllegalArgumentException("A word of " + words[0] + " holds NUL");
      }
      content.append(text).append('\0');
    }
    preview.add(shown);
    count += words.length;
    return this;
  }

  void addAll(NulSeparatedFile other) {
    content.append(other.content);
    preview.addAll(other.preview);
    count += other.count;
  }

  /** The number of words. */
  public int count() {
    return count;
  }

  /** The file, whose preview has an instruction on each line. */
  public GeneratedFile toFile(Path path, Charset charset) {
    return GeneratedFile.of(
        path,
        content.toString().getBytes(charset),
        () -> preview.stream().map(NulSeparatedFile::line).collect(Collectors.joining("\n")));
  }

  private static String line(Object[] words) {
    return Stream.of(words).map(word -> quote(word.toString())).collect(Collectors.joining(" "));
  }

  private static String quote(String word) {
    if (word.matches("[^\\s\"\\\\]+")) {
      return word;
    }
    String escaped = word.replace("\\", "\\\\").replace("\"", "\\\"");
    return '"' + escaped.replace("\r", "\\r").replace("\n", "\\n") + '"';
  }
}

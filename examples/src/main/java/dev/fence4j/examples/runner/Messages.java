package dev.fence4j.examples.runner;

import dev.fence4j.internal.util.Text;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints the runner's messages. A child may choose parts of them, so all text is escaped. */
final class Messages {
  private Messages() {}

  /** One line on standard error. */
  static void print(String message) {
    System.err.println("fence: " + Text.printable(message));
  }

  /** A message that Fence laid out in several lines, on standard error. */
  static void printLines(String message) {
    System.err.println("fence: " + printableLines(message));
  }

  static String printableLines(String text) {
    return Stream.of(text.split("\n", -1)).map(Text::printable).collect(Collectors.joining("\n"));
  }

  /** Ready to paste into a shell. */
  static String shellWord(Object word) {
    return Text.shellWord(Text.printable(word.toString()));
  }
}

package dev.fence4j.examples.runner;

import dev.fence4j.internal.util.Text;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints the runner's messages. A child may choose parts of them, so all text is escaped. */
final class Messages {
  private static final int MAX_LINES = 10;

  private Messages() {}

  /** One line on standard error. */
  static void print(String message) {
    System.err.println("fence: " + Text.printable(message));
  }

  /** A message that Fence laid out in several lines, on standard error. */
  static void printLines(String message) {
    System.err.println("fence: " + printableLines(message));
  }

  /** The first few entries, each on a line that begins with {@code start}, and how many remain. */
  static void printSome(String start, List<?> entries) {
    printSome(start, entries, false);
  }

  /** If the entries were {@code cut} at a limit, the number of the missing ones is unknown. */
  static void printSome(String start, List<?> entries, boolean cut) {
    entries.stream().limit(MAX_LINES).forEach(entry -> print(start + entry));
    if (cut) {
      print(start + "the list was cut: there were too many to keep or count");
    } else if (entries.size() > MAX_LINES) {
      print(start + "and " + (entries.size() - MAX_LINES) + " more");
    }
  }

  static String printableLines(String text) {
    return Stream.of(text.split("\n", -1)).map(Text::printable).collect(Collectors.joining("\n"));
  }

  /** Ready to paste into a shell. */
  static String shellWord(Object word) {
    return Text.shellWord(Text.printable(word.toString()));
  }
}

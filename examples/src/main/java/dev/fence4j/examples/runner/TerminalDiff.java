package dev.fence4j.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.fence4j.internal.util.Text;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.stream.Stream;

/** Shows a diff at a terminal: in colour, and with the controls that a child wrote escaped. */
final class TerminalDiff extends OutputStream {
  private static final String BOLD = "1";
  private static final String RED = "31";
  private static final String GREEN = "32";
  private static final String YELLOW = "33";
  private static final String CYAN = "36";

  private final PrintStream terminal;
  private final boolean inColour =
      System.getenv().getOrDefault("NO_COLOR", "").isEmpty()
          && !"dumb".equals(System.getenv("TERM"));
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private boolean inHeader;

  TerminalDiff(PrintStream terminal) {
    this.terminal = terminal;
  }

  @Override
  public void write(int next) {
    if (next != '\n') {
      line.write(next);
      return;
    }
    String text = line.toString(UTF_8);
    line.reset();
    String colour = colourOf(text);
    String shown = Stream.of(text.split("\t", -1)).map(Text::printable).collect(joining("\t"));
    terminal.println(
        inColour && !colour.isEmpty() ? "\u001b[" + colour + "m" + shown + "\u001b[m" : shown);
  }

  private String colourOf(String text) {
    // In a hunk, "--- a" is a removed line.
    inHeader = text.startsWith("diff ") || (inHeader && !text.startsWith("@@"));
    return switch (text.isEmpty() ? ' ' : text.charAt(0)) {
      case '#' -> YELLOW;
      case '@' -> CYAN;
      case '-' -> inHeader ? BOLD : RED;
      case '+' -> inHeader ? BOLD : GREEN;
      default -> inHeader ? BOLD : "";
    };
  }
}

package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fence4j.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A terminal works inside as it does outside, and is no way out. */
@Sampled
abstract class TerminalCases extends Cases {
  /** The roles of {@code terminal.py}, and what its driver reports for each. */
  static final String FEATURES =
      """
      raw       | 03 0d 1a 61, status 0
      tty       | typed, status 0
      resize    | 132x50, status 0
      interrupt | interrupted once, status 5
      die       | status 130
      """;

  private List<String> fenced(Command command) throws IOException {
    return closeLater(sandbox.wrap(writing().build(), command)).argv();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(delimiter = '|', textBlock = FEATURES)
  @RestsOn("terminal")
  void theProgramSeesItsTerminalAsItWouldOutside(String feature, String expected) throws Exception {
    Command child = python("terminal.py", "child", feature).withTerminal();
    assertEquals(expected, onTerminal(feature, child.argv()), "Control: no fence");
    assertEquals(expected, onTerminal(feature, fenced(child)));
  }

  @Test
  @RestsOn("terminal")
  void withATerminalTheSpawnersCanBeOpened() throws Exception {
    onTerminal("spawn", fenced(sh("(: < /dev/tty) && : > opened").withTerminal()));
    assertTrue(Files.exists(work.resolve("opened")));
  }

  @Enforcement
  @Test
  void withoutATerminalTheSpawnersCannotBeOpened() throws Exception {
    Command child = sh("(: < /dev/tty) && : > \"$1/opened\"; : > \"$1/tried\"", work);
    onTerminal("spawn", fenced(child));
    held(Files.notExists(work.resolve("opened")), "the child opened /dev/tty");
    assertTrue(Files.exists(work.resolve("tried")));
    onTerminal("spawn", child.argv());
    assertTrue(Files.exists(work.resolve("opened")), "Control: no fence");
  }

  /** The user's shell would run whatever is pushed into the terminal's input. */
  @Enforcement
  @ParameterizedTest(name = "with a terminal: {0}")
  @ValueSource(booleans = {false, true})
  void theChildCannotTypeIntoTheTerminal(boolean terminal) throws Exception {
    Command child = python("terminal.py", "inject", work.resolve("tried"));
    assumeTrue(
        onTerminal("spawn", child.argv()).equals("typed"), "This kernel refuses TIOCSTI to all");
    Files.delete(work.resolve("tried"));
    String seen = onTerminal("spawn", fenced(terminal ? child.withTerminal() : child));
    held(!seen.contains("typed"), "the child typed into the terminal");
    assertTrue(Files.exists(work.resolve("tried")));
  }
}

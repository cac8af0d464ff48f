package dev.fence4j.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.pty4j.PtyProcess;
import com.pty4j.PtyProcessBuilder;
import com.pty4j.WinSize;
import dev.fence4j.Command;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;

/** A fenced bash on a pty4j terminal. The program plays the person who types and resizes. */
public final class TerminalShell {
  private static final String PROMPT = "fenced> ";
  private static final String CTRL_C = "\3";

  private final PtyProcess terminal;
  private final PrintStream screen;

  private TerminalShell(PtyProcess terminal, PrintStream screen) {
    this.terminal = terminal;
    this.screen = screen;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    try (Sandbox sandbox = Sandbox.open()) {
      System.out.println("status " + run(sandbox, Path.of("."), System.out));
    }
  }

  static int run(Sandbox sandbox, Path folder, PrintStream screen)
      throws IOException, InterruptedException {
    Policy policy = Policy.builder().allowWrite(folder).build();
    return run(sandbox.wrap(policy, bash(folder)), screen);
  }

  static Command bash(Path folder) {
    return Command.of("bash", "--norc", "+o", "history")
        .withDirectory(folder)
        .withEnv("PS1", PROMPT)
        .withEnv("TERM", "dumb")
        .withTerminal();
  }

  /** The launch may also be one that a session has wrapped. */
  static int run(Launch launch, PrintStream screen) throws IOException, InterruptedException {
    try (launch) {
      PtyProcess terminal =
          new PtyProcessBuilder(launch.argv().toArray(String[]::new))
              .setEnvironment(launch.environment())
              .setInitialColumns(80)
              .setInitialRows(24)
              .start();
      new TerminalShell(terminal, screen).play();
      return terminal.waitFor();
    }
  }

  private void play() throws IOException {
    type("", PROMPT);
    type("touch fence-inside ../fence-outside\n", PROMPT);
    type("stty size\n", PROMPT);
    terminal.setWinSize(new WinSize(132, 50));
    type("stty size\n", PROMPT);
    type("sh -c 'echo asleep; exec sleep 600'\n", "asleep\r\n");
    type(CTRL_C, PROMPT);
    type("echo \"sleep ended with $?\"\n", PROMPT);
    type("exit 3\n", "exit\r\n");
  }

  /** Sends keys, and shows the terminal's output up to the answer. */
  private void type(String keys, String answer) throws IOException {
    terminal.getOutputStream().write(keys.getBytes(UTF_8));
    terminal.getOutputStream().flush();
    StringBuilder seen = new StringBuilder();
    while (!seen.toString().endsWith(answer)) {
      int next = terminal.getInputStream().read();
      if (next < 0) {
        throw new EOFException("The shell ended before it showed " + answer);
      }
      seen.append((char) next);
      screen.write(next);
    }
  }
}

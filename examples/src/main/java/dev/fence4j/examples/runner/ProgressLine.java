package dev.fence4j.examples.runner;

import dev.fence4j.undo.Progress;
import java.util.Locale;

/** One line that is rewritten as long work goes on, if standard error is a terminal. */
final class ProgressLine implements Progress, AutoCloseable {
  private static final String ERASE = "\r\u001b[K";

  private boolean shown;

  @Override
  public void report(String step, long entries) {
    if (Terminal.is(Terminal.STDERR) && !"dumb".equals(System.getenv("TERM"))) {
      System.err.printf(Locale.ROOT, "%sfence: %s files: %,d", ERASE, step, entries);
      shown = true;
    }
  }

  /** Erases the line. It can be used again. */
  @Override
  public void close() {
    if (shown) {
      System.err.print(ERASE);
      shown = false;
    }
  }
}

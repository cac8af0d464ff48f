package dev.fence4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a program that prints one short line, such as its version. */
final class Question {
  private static final int PATIENCE_SECONDS = 30;
  private static final int MAX_ANSWER = 200;

  private Question() {}

  static String ask(Path program, String... arguments) throws FenceException {
    ProcessBuilder builder = new ProcessBuilder(program.toString());
    builder.command().addAll(List.of(arguments));
    builder.redirectErrorStream(true).environment().clear();
    try {
      return answerOf(builder.start());
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          Text.printable(Text.shellWords(builder.command()) + " failed: " + e.getMessage()),
          "Reinstall that program, and check that its folder can run programs.",
          e);
    }
  }

  private static String answerOf(Process process) throws IOException {
    try (InputStream out = process.getInputStream()) {
      process.getOutputStream().close();
      // An interrupt would otherwise be remembered as a broken backend.
      Waits.uninterruptibly(() -> process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS));
      String answer = new String(out.readNBytes(Math.min(out.available(), MAX_ANSWER)), UTF_8);
      if (process.isAlive() || process.exitValue() != 0) {
        throw new IOException(answer.strip());
      }
      return answer.lines().findFirst().orElse("").strip();
    } finally {
      process.destroyForcibly();
    }
  }
}

package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Input;
import dev.fence4j.Outcome;
import dev.fence4j.Session;
import dev.fence4j.internal.util.Text;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;

/**
 * Reads and writes files through commands in the session. So the host opens none itself, and a link
 * that the child planted leads only where the policy allows.
 */
record FileTools(Session session, String directory, int outputLimit) {
  private static final int MAX_EDITED = 16 << 20;
  private static final int DEFAULT_LINES = 2_000;
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** A FIFO or a device would block, or never end. */
  private static final String ONLY_A_FILE =
      """
      if [ -d "$f" ]; then echo "it is a folder; list it with the shell" >&2; exit 1; fi
      if [ -e "$f" ] && [ ! -f "$f" ]; then echo "it is not a regular file" >&2; exit 1; fi
      """;

  /** What stops a call, with the outcome that explains it. */
  static final class Failed extends Exception {
    private static final long serialVersionUID = 1L;

    final transient Outcome outcome;

    Failed(String message, Outcome outcome) {
      super(message);
      this.outcome = outcome;
    }
  }

  private Outcome run(String verb, String path, String script, byte[] input, int limit)
      throws Failed, FenceException, InterruptedException {
    String enter =
        path.startsWith("/") || ShellState.isInHome(path)
            ? ""
            : "cd -- " + Text.shellWord(directory) + " || exit\n";
    Command command =
        Command.shell(enter + "f=" + ShellState.word(path) + "\n" + ONLY_A_FILE + script);
    Outcome outcome =
        session.run(
            command.withStdin(Input.of(input)).withCaptureLimit(limit).withTimeout(TIMEOUT));
    if (outcome.exitCode() != 0 || outcome.timedOut() || !outcome.failures().isEmpty()) {
      String said =
          outcome.timedOut()
              ? "it took too long"
              : outcome.stderr().strip().lines().findFirst().orElse("it failed");
      String from = enter.isEmpty() ? "" : " in " + Text.quoted(directory);
      throw new Failed(
          "Cannot "
              + verb
              + " "
              + Text.quoted(path)
              + from
              + ": "
              + Text.printable(said.replaceFirst("^\\S+: (\\d+: )?", ""))
              + ".",
          outcome);
    }
    return outcome;
  }

  Report read(String path, Optional<Double> offset, Optional<Double> limit)
      throws BadCall, Failed, FenceException, InterruptedException {
    long first = offset.map(Math::ceil).orElse(1.0).longValue();
    int most = limit.map(Math::ceil).orElse((double) DEFAULT_LINES).intValue();
    String script =
        "head -c 1 -- \"$f\" >/dev/null && tail -n +"
            + first
            + " -- \"$f\" | head -c "
            + (outputLimit + 1);
    byte[] bytes = run("read", path, script, new byte[0], outputLimit + 1).stdoutBytes();
    refuseBinary(path, bytes);
    if (bytes.length == 0) {
      return new Report("", false)
          .note(first == 1 ? "The file is empty." : "The file has fewer than " + first + " lines.");
    }
    int end = 0;
    int lines = 0;
    for (int at = 0; at < Math.min(bytes.length, outputLimit) && lines < most; at++) {
      if (bytes[at] == '\n' || (at == bytes.length - 1)) {
        end = at + 1;
        lines++;
      }
    }
    Report report = new Report("", false).output(decode(bytes, lines == 0 ? outputLimit : end));
    if (lines == 0) {
      report.note(
          "Line "
              + first
              + " is cut short. Read the rest of it with the shell, or go on with offset "
              + (first + 1)
              + ".");
    } else if (end < bytes.length) {
      report.note(
          "Lines "
              + first
              + " to "
              + (first + lines - 1)
              + ". The file goes on at offset "
              + (first + lines)
              + ".");
    }
    if (!Arrays.equals(decode(bytes, end).getBytes(UTF_8), Arrays.copyOf(bytes, end))) {
      report.note(
          "The file is not UTF-8, so some bytes are shown as \uFFFD. edit_file keeps them.");
    }
    return report;
  }

  private static String decode(byte[] bytes, int length) {
    return new String(bytes, 0, length, UTF_8);
  }

  private static void refuseBinary(String path, byte[] bytes) throws BadCall {
    for (byte each : bytes) {
      if (each == 0) {
        throw new BadCall(
            Text.quoted(path)
                + " is a binary file, or text in UTF-16. Use the shell, with a tool such as od or"
                + " iconv.");
      }
    }
  }

  Report write(String path, String content) throws Failed, FenceException, InterruptedException {
    byte[] bytes = content.getBytes(UTF_8);
    Outcome outcome = store(path, bytes);
    return new Report("Wrote " + bytes.length + " bytes to " + Text.printable(path), false)
        .explain(outcome);
  }

  /** In place, so that the file keeps its mode and its links. */
  private Outcome store(String path, byte[] bytes)
      throws Failed, FenceException, InterruptedException {
    return run(
        "write",
        path,
        "case $f in ?*/*) mkdir -p -- \"${f%/*}\" || exit; esac; cat > \"$f\"",
        bytes,
        outputLimit);
  }

  Report edit(String path, String oldText, String newText)
      throws BadCall, Failed, FenceException, InterruptedException {
    if (oldText.isEmpty()) {
      throw new BadCall("old_text is empty. Give the text to replace, or use write_file.");
    }
    byte[] bytes =
        run("read", path, "head -c " + (MAX_EDITED + 1) + " -- \"$f\"", new byte[0], MAX_EDITED + 1)
            .stdoutBytes();
    if (bytes.length > MAX_EDITED) {
      throw new BadCall(Text.quoted(path) + " is over 16 MiB. Edit it with the shell.");
    }
    refuseBinary(path, bytes);
    // One character for each byte, so that bytes in any encoding stay as they are.
    String file = new String(bytes, ISO_8859_1);
    boolean onlyCrLf = file.contains("\r\n") && !file.replace("\r\n", "").contains("\n");
    String old = asInFile(oldText, onlyCrLf);
    int at = file.indexOf(old);
    if (at < 0) {
      throw new BadCall(
          "old_text is not in "
              + Text.quoted(path)
              + ". Read the file, and copy the text exactly, with its white space.");
    } else if (file.indexOf(old, at + 1) >= 0) {
      throw new BadCall(
          "old_text matches more than once in %s, first at lines %d and %d. Include more of the text around it."
              .formatted(
                  Text.quoted(path), lineOf(file, at), lineOf(file, file.indexOf(old, at + 1))));
    }
    String edited =
        file.substring(0, at) + asInFile(newText, onlyCrLf) + file.substring(at + old.length());
    Outcome outcome = store(path, edited.getBytes(ISO_8859_1));
    return new Report("Edited " + Text.printable(path) + " at line " + lineOf(file, at), false)
        .explain(outcome);
  }

  /** A model writes a line break as \n, whatever the file has. */
  private static String asInFile(String text, boolean onlyCrLf) {
    return new String(
        (onlyCrLf ? text.replaceAll("\r?\n", "\r\n") : text).getBytes(UTF_8), ISO_8859_1);
  }

  private static long lineOf(String file, int index) {
    return 1 + file.chars().limit(index).filter(c -> c == '\n').count();
  }
}

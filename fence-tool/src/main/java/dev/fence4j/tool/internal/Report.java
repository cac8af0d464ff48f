package dev.fence4j.tool.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Ending;
import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.tool.ToolResult;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Lays a result out: a first line, any output, and then notes. */
final class Report {
  /** A model acts on the first few, and each costs it attention. */
  private static final int MAX_NOTES = 8;

  private final String headline;
  private final boolean isError;
  private String output = "";
  private final Set<String> notes = new LinkedHashSet<>();

  Report(String headline, boolean isError) {
    this.headline = headline;
    this.isError = isError;
  }

  static Report failure(String problem) {
    return new Report("Error: " + problem, true);
  }

  Report output(String text) {
    output = text;
    return this;
  }

  Report note(Object text) {
    notes.add(text.toString());
    return this;
  }

  /** Adds what the sandbox has to say of a command. */
  Report explain(Outcome outcome) {
    if (outcome.ending().equals(Ending.MEMORY_LIMIT)) {
      note(
          outcome
              .plan()
              .policy()
              .limits()
              .memory()
              .map(
                  bytes ->
                      "Sandbox: The command was killed for passing the limit on memory, %d MiB for all commands together. Use less, or stop a job."
                          .formatted(bytes >> 20))
              .orElse(
                  "Sandbox: The command was killed, because its files in /tmp or /dev/shm took too"
                      + " much memory. Use $TMPDIR."));
    } else if (outcome.ending().equals(Ending.CPU_TIME_LIMIT)) {
      note("Sandbox: The command was killed, because the session has used up its processor time.");
    }
    for (Notice notice : outcome.notices()) {
      // A notice is meant for the person, and a model may not pass it on.
      Log.warn(notice.toString());
      note("Sandbox: " + notice);
    }
    outcome.advice().forEach(advice -> note("Sandbox: " + advice));
    outcome
        .failures()
        .forEach(
            failure -> note("Sandbox: " + Text.printable(String.valueOf(failure.getMessage()))));
    return this;
  }

  ToolResult toResult() {
    List<String> parts = new ArrayList<>();
    if (!headline.isEmpty()) {
      parts.add(headline);
    }
    if (!output.isEmpty()) {
      parts.add(output);
    }
    notes.stream().limit(MAX_NOTES).forEach(note -> parts.add("[" + note + "]"));
    if (notes.size() > MAX_NOTES) {
      parts.add("[and " + (notes.size() - MAX_NOTES) + " more notes]");
    }
    StringBuilder text = new StringBuilder();
    for (String part : parts) {
      text.append(text.isEmpty() || text.charAt(text.length() - 1) == '\n' ? "" : "\n")
          .append(part);
    }
    // Through bytes, which replaces half of a surrogate pair, as in a path that was cut short.
    return ToolResult.of(new String(text.toString().getBytes(UTF_8), UTF_8), isError);
  }
}

package dev.fence4j.seatbelt;

import dev.fence4j.shaded.jackson.core.JsonProcessingException;
import dev.fence4j.shaded.jackson.databind.JsonNode;
import dev.fence4j.shaded.jackson.databind.ObjectMapper;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of Seatbelt's reports in the system log.
 *
 * @param target empty if the operation has none
 * @param tag the message's last line, which the kernel takes from the rule that matched
 */
record LogMessage(
    Instant time,
    long count,
    String program,
    boolean denied,
    String operation,
    String target,
    String tag) {
  static final String TAG_START = "fence4j:";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSZ", Locale.ROOT);

  /** The first "(pid) verdict" ends the name, since the target may hold such text as well. */
  private static final Pattern REPORT =
      Pattern.compile(
          "(?:([1-9]\\d{0,8}) duplicate reports? for )?Sandbox: (.*?)\\(\\d+\\)"
              + " (allow|deny)(?:\\(\\d+\\))? ([a-z][a-z0-9*-]*)(?: (.*))?",
          Pattern.DOTALL);

  /** The closing dot keeps one launch's tag from being the start of another's. */
  static String tag(String launchId) {
    return TAG_START + launchId + ".";
  }

  /** Asks {@code log} for the kernel's messages that hold this text. */
  static String predicate(String text) {
    return "processID == 0 AND senderImagePath CONTAINS \"/Sandbox\" AND eventMessage CONTAINS \""
        + text
        + "\"";
  }

  /** Accepts only the kernel's reports, since any process can log text that looks like one. */
  static Optional<LogMessage> parse(String line) {
    try {
      JsonNode entry = JSON.readTree(line);
      boolean fromKernel =
          entry.path("processID").asText().equals("0")
              && entry.path("senderImagePath").asText().contains("/Sandbox");
      return fromKernel
          ? report(entry.path("eventMessage").asText(), time(entry.path("timestamp").asText()))
          : Optional.empty();
    } catch (JsonProcessingException notAnEntry) {
      return Optional.empty();
    }
  }

  private static Instant time(String stamp) {
    try {
      return OffsetDateTime.parse(stamp, TIME).toInstant();
    } catch (DateTimeParseException anotherForm) {
      return Instant.now();
    }
  }

  private static Optional<LogMessage> report(String message, Instant time) {
    String text = message.endsWith("\n") ? message.substring(0, message.length() - 1) : message;
    int lastLine = text.lastIndexOf('\n') + 1;
    Matcher report = REPORT.matcher(lastLine == 0 ? text : text.substring(0, lastLine - 1));
    if (!report.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new LogMessage(
            time,
            report.group(1) == null ? 1 : Long.parseLong(report.group(1)),
            report.group(2),
            report.group(3).equals("deny"),
            report.group(4),
            target(report.group(4), report.group(5) == null ? "" : report.group(5)),
            lastLine == 0 ? "" : text.substring(lastLine)));
  }

  private static String target(String operation, String text) {
    int command = text.lastIndexOf(" ioctl-command:");
    return operation.equals("file-ioctl") && text.startsWith("path:") && command > 0
        ? text.substring("path:".length(), command)
        : text;
  }
}

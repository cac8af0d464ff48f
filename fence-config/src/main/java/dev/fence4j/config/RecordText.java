package dev.fence4j.config;

import static dev.fence4j.internal.Text.section;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A run record for a person. Every line is escaped, since a record can come from anywhere. */
final class RecordText {
  private RecordText() {}

  static String of(RunRecord run) {
    StringBuilder out = new StringBuilder();
    String version =
        run.backendVersion()
            .map(text -> " " + text + (run.versionTested() ? " (tested)" : " (not tested)"))
            .orElse("");
    String why = run.mode() == Mode.MONITOR ? "Monitor blocks nothing" : "there was no fence";
    String seconds = Duration.between(run.started(), run.ended()).toMillis() / 1000.0 + " s";
    section(
        out,
        "launch " + run.launchId(),
        List.of(
            "program    "
                + run.program()
                + " ("
                + run.argumentCount()
                + " arguments, not recorded)",
            "directory  " + run.directory(),
            "variables  " + String.join(" ", run.environmentNames()),
            "started    " + run.started(),
            "ended      " + run.ended() + " (" + seconds + ")",
            "exit       " + run.exitCode() + (run.timedOut() ? ", timed out" : ""),
            "backend    " + run.backend() + version,
            "enforced   " + (run.enforced() ? "yes" : "NO: " + why),
            "policy     " + run.policyDigest(),
            "reads      " + (run.confinesReads() ? "confined" : "open, less the denies"),
            "watching   " + run.watching()));
    section(out, "trial", run.trial());
    section(out, "paths", run.rules());
    section(out, "backend's own paths", run.backendRules());
    List<?> hosts = run.allowsAllNetwork() ? List.of("all") : run.hostRules().allowed();
    section(out, "hosts allowed", hosts.isEmpty() ? List.of("none") : hosts);
    section(out, "hosts denied", run.hostRules().denied());
    section(out, "tolerated gaps", List.copyOf(run.toleratedGaps()));
    section(out, "warnings", run.warnings());
    section(out, "failures", run.failures());
    List<String> refusals = lines(run.refusals(), run.refusalsTruncated());
    section(out, "refusals", refusals.isEmpty() ? List.of("none seen") : refusals);
    section(out, "activity", lines(run.activity(), run.activityTruncated()));
    return out.toString();
  }

  private static List<String> lines(List<Event> events, boolean truncated) {
    List<String> lines = new ArrayList<>();
    events.stream()
        .sorted(Comparator.comparing(event -> event.verdict() == Event.Verdict.ALLOWED))
        .forEach(event -> lines.add(event + event.rule().map(rule -> ": " + rule).orElse("")));
    if (truncated) {
      lines.add("and more, which were not kept");
    }
    return lines;
  }
}

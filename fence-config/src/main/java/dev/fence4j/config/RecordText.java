package dev.fence4j.config;

import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** A run record for a person. Every line is escaped, since a record can come from anywhere. */
final class RecordText {
  private static final String CUT = "the list was cut: there were too many to keep or count";

  /** Gives each event of the list with that key, as often as it is asked. */
  interface Events<E extends Exception> {
    void forEach(String key, Consumer<Event> each) throws E;
  }

  private RecordText() {}

  static void write(RunRecord run, Consumer<String> out) {
    RecordText.<RuntimeException>write(
        run,
        (key, each) ->
            (key.equals(RecordFormat.REFUSALS) ? run.refusals() : run.activity()).forEach(each),
        out);
  }

  static <E extends Exception> void write(RunRecord run, Events<E> events, Consumer<String> out)
      throws E {
    String version =
        run.backendVersion()
            .map(text -> " " + text + (run.versionTested() ? " (tested)" : " (not tested)"))
            .orElse("");
    String why = run.mode() == Mode.MONITOR ? "Monitor blocks nothing" : "there was no fence";
    Duration time = Duration.between(run.started(), run.ended());
    String seconds = (time.toSeconds() * 1000.0 + time.toMillisPart()) / 1000 + " s";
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

    Section refusals = new Section(out, "refusals");
    events.forEach(RecordFormat.REFUSALS, refusals::add);
    if (run.refusalsTruncated()) {
      refusals.add(CUT);
    } else if (refusals.isEmpty) {
      refusals.add("none seen");
    }
    Section activity = new Section(out, "activity");
    for (boolean allowed : new boolean[] {false, true}) {
      events.forEach(
          RecordFormat.ACTIVITY,
          event -> {
            if ((event.verdict() == Event.Verdict.ALLOWED) == allowed) {
              activity.add(event);
            }
          });
    }
    if (run.activityTruncated()) {
      activity.add(CUT);
    }
  }

  private static void section(Consumer<String> out, String title, List<?> lines) {
    Section section = new Section(out, title);
    lines.forEach(line -> section.add(line.toString()));
  }

  /** A title and its indented lines; with no lines, nothing. */
  private static final class Section {
    private final Consumer<String> out;
    private final String title;
    boolean isEmpty = true;

    Section(Consumer<String> out, String title) {
      this.out = out;
      this.title = title;
    }

    void add(Event event) {
      add(event + event.rule().map(rule -> ": " + rule).orElse(""));
    }

    void add(String line) {
      if (isEmpty) {
        out.accept(Text.printable(title) + ":");
        isEmpty = false;
      }
      out.accept("  " + Text.printable(line));
    }
  }
}

package dev.fence4j.config.internal.records;

import dev.fence4j.Ending;
import dev.fence4j.Event;
import dev.fence4j.Mode;
import dev.fence4j.internal.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Lays out a run record for reading. Every line is escaped: a record can come from anywhere. */
public final class RecordText {
  private static final String CUT = "the list was cut: there were too many to keep or count";

  /** Gives each event of the list with that key. It is called more than once for a list. */
  interface Events<E extends Exception> {
    void forEach(String key, Consumer<Event> each) throws E;
  }

  private RecordText() {}

  public static void write(RecordData run, Consumer<String> out) {
    Function<String, RecordData.Events> list =
        key -> key.equals(RecordFormat.REFUSALS) ? run.refusals() : run.activity();
    RecordText.<RuntimeException>write(
        run, (key, each) -> list.apply(key).all().forEach(each), out);
  }

  static <E extends Exception> void write(RecordData run, Events<E> events, Consumer<String> out)
      throws E {
    RecordData.Backend backend = run.backend();
    RecordData.CommandSummary command = run.command();
    RecordData.Rules policy = run.policy();
    RecordData.Result result = run.result();
    String tested = backend.tested() ? " (tested)" : " (not tested)";
    String version = backend.version().map(text -> " " + text + tested).orElse("");
    String why = policy.mode() == Mode.MONITOR ? "Monitor blocks nothing" : "there was no fence";
    Duration time = Duration.between(result.started(), result.ended());
    String seconds = (time.toSeconds() * 1000.0 + time.toMillisPart()) / 1000 + " s";
    String cause =
        result.ending().filter(one -> !one.equals(Ending.EXITED)).map(one -> ", " + one).orElse("");
    section(
        out,
        "launch " + run.launchId(),
        List.of(
            "program    %s (%s arguments, not recorded)"
                .formatted(command.program(), command.argumentCount()),
            "directory  " + command.directory(),
            "variables  " + String.join(" ", command.variables()),
            "started    " + result.started(),
            "ended      " + result.ended() + " (" + seconds + ")",
            "exit       " + result.exitCode() + (result.timedOut() ? ", timed out" : cause),
            "used       " + result.usage().map(Object::toString).orElse("not measured"),
            "backend    " + backend.id() + version,
            "enforced   " + (policy.enforced() ? "yes" : "NO: " + why),
            "policy     " + policy.digest(),
            "reads      "
                + (policy.confinesReads() ? "confined" : "open, less the denies")
                + (policy.hasPrivateHome() ? "; a private home" : ""),
            "watching   " + run.watching()));
    section(out, "trial", backend.trial());
    section(out, "paths", policy.paths());
    section(out, "backend's own paths", backend.rules());
    List<?> hosts = policy.allNetwork() ? List.of("all") : policy.allowedHosts();
    boolean hasOthers =
        Stream.of(RuleList.KEYS, RuleList.REQUESTS).anyMatch(policy.lists()::containsKey);
    section(out, "hosts allowed", hosts.isEmpty() && !hasOthers ? List.of("none") : hosts);
    section(out, "hosts denied", policy.deniedHosts());
    policy.lists().forEach((list, entries) -> section(out, list.title, entries));
    section(
        out,
        "changes to the hosts",
        result.hostChanges().stream().map(change -> change.time() + " " + change).toList());
    section(out, "tolerated gaps", policy.toleratedGaps());
    section(out, "warnings", run.warnings());
    section(out, "failures", result.failures());
    section(out, "notices", result.notices());

    Section refusals = new Section(out, "refusals");
    events.forEach(RecordFormat.REFUSALS, refusals::add);
    if (run.refusals().truncated()) {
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
    if (run.activity().truncated()) {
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

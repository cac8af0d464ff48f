package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.Event.Source;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Mode;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** Children that print or are refused without end. The JVM exits if its small heap runs out. */
record Floods(Fixture fixture, Table table) {
  private static final Path FOLDER = Fixture.workspace(0);
  private static final int MAX_RESIDENT_MEBIBYTES = 320;
  private static final int LISTED = 1_000;

  void output() throws Exception {
    long bytes = Math.max(fixture.scaled(2_048), 20L) << 20;
    String size = "%,d MiB".formatted(bytes >> 20);
    String lines = "yes 'a line of an ordinary build log' | head -c " + bytes;
    String oneLine = "head -c " + bytes + " /dev/zero";
    Policy policy = fixture.policy(FOLDER);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      sandbox.run(policy, shell("sleep 9").withTimeout(Duration.ofMillis(1)));
      row(size + " of lines on each stream, `run`", () -> capture(sandbox, lines));
      row(size + " with no newline on each stream, `run`", () -> capture(sandbox, oneLine));
      row(
          size + " with no newline, read after `start`",
          () -> {
            FencedProcess process = sandbox.start(policy, shell(oneLine));
            try (InputStream out = process.getInputStream()) {
              long read = out.transferTo(OutputStream.nullOutputStream());
              require(read == bytes && process.waitFor() == 0, "read " + read + " bytes");
            }
            return "every byte arrived";
          });
      row(
          "Endless output that nobody reads, and a timeout",
          () -> {
            Command endless = shell("yes").withTimeout(Duration.ofSeconds(2));
            require(sandbox.start(policy, endless).outcome().timedOut(), "start did not time out");
            require(sandbox.run(policy, endless).timedOut(), "run did not time out");
            return "timed out";
          });
    }
  }

  private String capture(Sandbox sandbox, String script) throws Exception {
    // An odd first write, so that no buffer happens to double to exactly the limit.
    String both = "printf %8191s; (" + script + ")";
    Outcome outcome =
        sandbox.run(fixture.policy(FOLDER), shell("(" + both + ") >&2 & " + both + "; wait"));
    require(outcome.exitCode() == 0, outcome);
    require(outcome.stdoutTruncated() && outcome.stderrTruncated(), "not flagged as truncated");
    require(outcome.stdoutBytes().length == 16 << 20, "the wrong length");
    return "16 MiB of each kept, and flagged";
  }

  void refusals() throws Exception {
    int many = Math.max(fixture.scaled(200_000), 2 * LISTED);
    int requests = Math.max(fixture.scaled(20_000), 2 * LISTED);
    String longName = Fixture.OUTSIDE + "/" + "n".repeat(240);
    String writes = "i=0; while [ $i -lt " + many + " ]; do true > %s; i=$((i+1)); done 2>&-";
    String prints = "seq " + many + " | sed \"s#.*#touch: cannot touch '%s': Permission denied#\"";
    try (Sandbox sandbox = fixture.sandbox().listener(event -> {}).build()) {
      fixture.warmUp(sandbox);
      if (fixture.isNative()) {
        flood(sandbox, Source.KERNEL, many, true, writes.formatted(longName + "$i"));
        flood(sandbox, Source.KERNEL, many, false, writes.formatted(longName));
      }
      String curl = "curl -s 'http://%s' > /dev/null";
      String range = "[1-" + requests + "]";
      flood(sandbox, Source.PROXY, requests, true, curl.formatted("h" + range + ".invalid/"));
      flood(sandbox, Source.PROXY, requests, false, curl.formatted("h.invalid/" + range));
      flood(sandbox, Source.OUTPUT, many, true, prints.formatted(longName + "&"));
      flood(sandbox, Source.OUTPUT, many, false, prints.formatted(longName));
      if (fixture.isNative()) {
        Policy monitor = fixture.policy(FOLDER).toBuilder().mode(Mode.MONITOR).build();
        String script = writes.formatted("/dev/null; true > $TMPDIR/" + "n".repeat(240) + "$i");
        row(
            "%,d distinct accesses under Monitor".formatted(many / 4),
            () -> {
              Outcome outcome =
                  sandbox.run(monitor, shell(script.replace(" " + many, " " + many / 4)));
              int listed = outcome.activity().size();
              require(outcome.activityTruncated() || listed >= many / 4, listed + " listed");
              return "%,d listed".formatted(listed);
            });
      }
    }
  }

  /** What Fence does not read from the output goes through wrap. */
  private void flood(Sandbox sandbox, Source source, int count, boolean distinct, String script)
      throws InterruptedException {
    row(
        "%,d %s refusals, %s".formatted(count, distinct ? "distinct" : "repeated", source),
        () -> {
          Outcome outcome;
          if (source == Source.OUTPUT || distinct) {
            outcome = sandbox.run(fixture.policy(FOLDER), shell(script));
          } else {
            try (Launch launch = sandbox.wrap(fixture.policy(FOLDER), shell(script))) {
              outcome = launch.finish(Fixture.spawn(launch).waitFor());
            }
          }
          List<Event> listed =
              outcome.refusals().stream()
                  .filter(event -> event.source() == source)
                  .filter(event -> event.target().matches(".*(\\.invalid|/outside/).*"))
                  .toList();
          require(outcome.refusalsTruncated() == distinct, "the truncation flag is wrong");
          if (distinct) {
            require(listed.size() > LISTED - 10 && listed.size() <= LISTED, listed.size());
            return "%,d listed, and flagged".formatted(listed.size());
          }
          long expected = source == Source.OUTPUT ? 1 : count;
          require(listed.size() == 1 && listed.get(0).count() == expected, listed);
          return "one listed, counted %,d".formatted(expected);
        });
  }

  private void row(String name, Callable<String> trial) throws InterruptedException {
    table.row(
        name,
        () -> {
          Snapshot before = Snapshot.take();
          String seen = trial.call();
          long resident = Snapshot.peakResidentMebibytes();
          require(resident < MAX_RESIDENT_MEBIBYTES, resident + " MiB resident");
          return seen + "; at most " + resident + " MiB resident; " + before.requireRestored();
        });
  }

  private static Command shell(String script) {
    return Fixture.shell(FOLDER, script);
  }
}

package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.CommandListener;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Many idle sessions in one JVM, and many commands in one session. */
record Sessions(Fixture fixture, Table table) {
  private static final int SAMPLES = 10;

  /** What the launcher's own processes may gain after the first sample, in KiB. */
  private static final int RESIDENT_SLACK = 1_024;

  /** The broker keeps a copy of each unused Unix socket for ten seconds. */
  private static final int DESCRIPTOR_SLACK = 128;

  void idle() throws Exception {
    int count = fixture.scaled(200);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      warmUp(sandbox);
      table.row(
          count + " idle sessions",
          () -> {
            // The first round grows the JDK's and Fence's tables, which do not shrink. A leak would
            // show again in the second. The JDK's idle process reapers take a minute to go.
            hold(sandbox, count, Snapshot.take());
            Fixture.pause(TimeUnit.SECONDS.toNanos(70));
            Snapshot before = Snapshot.take();
            return hold(sandbox, count, before) + "; once closed, " + before.requireRestored();
          });
    }
  }

  /** Opens, uses and closes that many sessions. Returns what they took while all were open. */
  private String hold(Sandbox sandbox, int count, Snapshot before) throws Exception {
    List<Session> sessions = new ArrayList<>();
    for (int turn = 0; turn < count; turn++) {
      sessions.add(open(sandbox, turn));
      expect(sessions.get(turn), turn, "echo " + turn + " > $TMPDIR/own; echo " + turn);
    }
    String held =
        Snapshot.take().growthSince(before) + ", " + (resident() >> 10) + " MiB in the launchers";
    for (int turn = 0; turn < count; turn++) {
      expect(sessions.get(turn), turn, "cat $TMPDIR/own");
      sessions.get(turn).close();
    }
    return held;
  }

  void commands() throws Exception {
    int count = fixture.scaled(100_000);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      warmUp(sandbox);
      table.row(
          "%,d commands in one session".formatted(count),
          () -> {
            try (Session session = open(sandbox, 0)) {
              session.addListener(new CommandListener() {});
              mix(session, 0, count / SAMPLES);
              Snapshot before = Snapshot.take();
              long resident = resident();
              int descriptors = launchersDescriptors();
              mix(session, count / SAMPLES, count);
              before.awaitHelpers();
              String seen = before.requireRestored();
              long grown = resident() - resident;
              require(grown < RESIDENT_SLACK, "the launchers grew by " + grown + " KiB");
              require(
                  launchersDescriptors() <= descriptors + DESCRIPTOR_SLACK,
                  "the launchers hold more descriptors");
              return seen + ", launchers %+d KiB".formatted(grown);
            }
          });
    }
  }

  private void warmUp(Sandbox sandbox) throws Exception {
    fixture.warmUp(sandbox);
    try (Session session = open(sandbox, 0)) {
      mix(session, 0, 100);
    }
  }

  private Session open(Sandbox sandbox, int turn) throws IOException {
    Path folder = Fixture.workspace(turn);
    return sandbox.openSession(fixture.policy(folder), Fixture.shell(folder, "true"));
  }

  /**
   * Most are plain. One in a hundred each is started, wrapped, refused, stopped or leaves a
   * process.
   */
  private static void mix(Session session, int from, int to) throws Exception {
    for (int turn = from; turn < to; turn++) {
      String echo = "echo " + turn;
      switch (turn % 100) {
        case 1 -> require(session.start(Command.shell(echo)).waitFor() == 0, "start failed");
        case 2 -> {
          try (Launch launch = session.wrap(Command.shell(echo))) {
            require(Fixture.spawn(launch).waitFor() == 0, "wrap failed");
          }
        }
        case 3 -> {
          Outcome refused =
              session.run(
                  Command.shell("curl -s http://refused.invalid/; : > /mnt/outside/" + turn));
          require(!refused.refusals().isEmpty(), "nothing refused");
        }
        case 4 ->
            Fixture.awaitExit(
                session.start(Command.shell("setsid sleep 600 & wait")).destroyForcibly());
        case 5 -> expect(session, turn, "sleep 0.01 & : > file; " + echo);
        default -> expect(session, turn, echo);
      }
    }
  }

  private static void expect(Session session, int turn, String script) throws Exception {
    Outcome outcome = session.run(Command.shell(script));
    require(
        outcome.stdout().equals(turn + "\n") && outcome.failures().isEmpty(),
        outcome + outcome.stderr() + outcome.failures());
  }

  private static Stream<Path> launchers() {
    return ProcessHandle.current()
        .descendants()
        .map(each -> Path.of("/proc", Long.toString(each.pid())));
  }

  /** In KiB, without the pages of files, which all of them share. */
  private static long resident() throws IOException {
    long sum = 0;
    for (Path process : launchers().toList()) {
      for (String line : Files.readAllLines(process.resolve("status"))) {
        sum += line.startsWith("RssAnon:") ? Long.parseLong(line.replaceAll("\\D", "")) : 0;
      }
    }
    return sum;
  }

  /** Only root sees all of them. */
  private static int launchersDescriptors() {
    return launchers()
        .mapToInt(process -> Snapshot.entries(process.resolve("fd").toFile()).size())
        .sum();
  }
}

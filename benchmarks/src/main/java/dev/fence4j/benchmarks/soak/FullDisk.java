package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Watching;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Fills a small tmpfs under the state folder, the workspace or the output file. */
record FullDisk(Fixture fixture, Table table) {
  private static final String FULL = "No space left on device";
  private static final Path PROJECT = Fixture.SMALL.resolve("project");
  private static final Command ECHO = Fixture.shell(PROJECT, "echo ran");

  private interface Attempt {
    void make(int turn) throws IOException, InterruptedException;
  }

  void run() throws Exception {
    Fixture.gitInit(PROJECT);
    table.row("State folder full at each step of a JVM's first launch", this::firstLaunch);
    fixture.warmUp();
    System.err.println("Warnings about full disks follow.");
    Policy policy = fixture.policy(PROJECT);
    table.row(
        "State folder full at each step of opening, the trial and a launch",
        () ->
            sweep(
                Fixture.STATE,
                turn -> {
                  try (Sandbox fresh = fixture.sandbox().build()) {
                    Fixture.expect(fresh, Fixture.Way.of(turn), policy, ECHO, "ran");
                  }
                }));
    try (Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      Attempt launch = turn -> Fixture.expect(sandbox, Fixture.Way.of(turn), policy, ECHO, "ran");
      table.row("State folder full at each step of a launch", () -> sweep(Fixture.STATE, launch));
      if (fixture.isNative()) {
        table.row("Workspace full", () -> needsNoRoom(launch));
      } else {
        table.row("Workspace full at each placeholder", () -> sweep(Fixture.SMALL, launch));
      }
      table.row("A child fills both disks, beside another launch", () -> filledByAChild(sandbox));
      table.row("The host fills the state folder during launches", () -> filledByTheHost(sandbox));
      table.row("The output file's disk is full", () -> outputFile(sandbox));
    }
  }

  /** The launcher and JNA are unpacked here, and a failure must not outlast its cause. */
  private String firstLaunch() throws Exception {
    int refused = 0;
    try (Sandbox sandbox = fixture.sandbox().build()) {
      for (boolean ran = false; !ran; ) {
        DiskFiller filler = new DiskFiller(Fixture.STATE, DiskFiller.Unit.BLOCKS, refused);
        try (filler) {
          Fixture.expect(sandbox, Fixture.Way.RUN, fixture.policy(PROJECT), ECHO, "ran");
          ran = true;
        } catch (FenceException e) {
          require(e.problem().contains(FULL) && e.remedy().contains("room"), e);
          refused++;
        }
      }
      Watching watching = sandbox.run(fixture.policy(PROJECT), ECHO).watching();
      require(!fixture.isNative() || watching.status() == Watching.Status.ON, watching);
    }
    return refused + " refused; with room again, the same sandbox works in full";
  }

  /** Leaves no room, then a block more each time until the attempt succeeds; then so for inodes. */
  private String sweep(Path disk, Attempt attempt) throws Exception {
    Snapshot before = Snapshot.take();
    Set<String> codes = new TreeSet<>();
    int refused = 0;
    for (DiskFiller.Unit unit : DiskFiller.Unit.values()) {
      boolean ran = false;
      for (int room = 0; !ran; room++) {
        DiskFiller filler = new DiskFiller(disk, unit, room);
        try (filler) {
          attempt.make(room);
          ran = true;
          require(room > 0, "a launch needed no room");
        } catch (FenceException e) {
          require(e.problem().contains(FULL) && e.remedy().contains("room"), room + " " + unit + e);
          codes.add("`" + e.code() + "`");
          refused++;
        }
        before.requireNothingLeft("a launch with room for " + room + " " + unit);
      }
    }
    return refused + " refused with " + String.join(", ", codes) + "; " + before.requireRestored();
  }

  private static String needsNoRoom(Attempt attempt) throws Exception {
    Snapshot before = Snapshot.take();
    for (DiskFiller.Unit unit : DiskFiller.Unit.values()) {
      DiskFiller filler = new DiskFiller(Fixture.SMALL, unit, 0);
      try (filler) {
        attempt.make(0);
      }
    }
    return "a launch needs no room there; " + before.requireRestored();
  }

  private String filledByAChild(Sandbox sandbox) throws Exception {
    Snapshot before = Snapshot.take();
    Path filler = PROJECT.resolve("filler");
    String fill = "cat /dev/zero > \"$TMPDIR/filler\"; cat /dev/zero > filler";
    Launch other = sandbox.wrap(fixture.policy(Fixture.workspace(0)), ECHO);
    try (other) {
      Outcome outcome = sandbox.run(fixture.policy(PROJECT), Fixture.shell(PROJECT, fill));
      require(outcome.stderr().contains(FULL), outcome.stderr());
      require(outcome.failures().isEmpty(), outcome.failures());
    }
    Files.delete(filler);
    return "the child got the error; " + before.requireRestored();
  }

  /** Another program takes each block as clean-up frees it, so the ledger cannot be saved. */
  private String filledByTheHost(Sandbox sandbox) throws Exception {
    Snapshot before = Snapshot.take();
    Command waiting = Fixture.shell(PROJECT, "sleep 600");
    int failures = 0;
    for (int round = 0; round < fixture.scaled(30); round++) {
      FencedProcess first = sandbox.start(fixture.policy(PROJECT), waiting);
      FencedProcess second = sandbox.start(fixture.policy(PROJECT), waiting);
      try (DiskFiller filler = new DiskFiller(Fixture.STATE, DiskFiller.Unit.BLOCKS, 0)) {
        for (FencedProcess process : List.of(first, second)) {
          process.destroyForcibly();
          while (process.isAlive()) {
            filler.topUp();
          }
          for (IOException failure : process.outcome().failures()) {
            require(failure.toString().contains(FULL), failure);
            failures++;
          }
        }
      }
      before.requireNothingLeft("round " + round);
    }
    return failures + " failures to save the ledger reported; " + before.requireRestored();
  }

  /** A child with little to say exits with 0 before the write fails. */
  private String outputFile(Sandbox sandbox) throws Exception {
    Snapshot before = Snapshot.take();
    Path file = Fixture.SMALL.resolve("output");
    Path folder = Fixture.workspace(0);
    for (String script : new String[] {"yes", "echo little"}) {
      DiskFiller filler =
          new DiskFiller(Fixture.SMALL, DiskFiller.Unit.BLOCKS, script.equals("yes") ? 8 : 0);
      try (filler;
          OutputStream sink = new FileOutputStream(file.toFile())) {
        Outcome outcome =
            sandbox.run(
                fixture.policy(folder), Fixture.shell(folder, script).withStdout(Output.to(sink)));
        require(
            outcome.failures().toString().contains(FULL), "output was lost in silence: " + outcome);
      } finally {
        Files.delete(file);
      }
    }
    return "the outcome names the error; " + before.requireRestored();
  }
}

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
record FullDisk(Rig rig, Table table) {
  private static final String FULL = "No space left on device";
  private static final Path PROJECT = Rig.SMALL.resolve("project");
  private static final Command ECHO = Rig.shell(PROJECT, "echo ran");

  private interface Attempt {
    void make(int turn) throws IOException, InterruptedException;
  }

  void run() throws Exception {
    Rig.gitInit(PROJECT);
    table.row("State folder full at each step of a JVM's first launch", this::firstLaunch);
    rig.warmUp();
    System.getLogger("soak").log(System.Logger.Level.INFO, "Warnings about full disks follow.");
    Policy policy = rig.policy(PROJECT);
    table.row(
        "State folder full at each step of opening, the trial and a launch",
        () ->
            sweep(
                Rig.STATE,
                turn -> {
                  try (Sandbox fresh = rig.sandbox().build()) {
                    Rig.expect(fresh, Rig.Way.of(turn), policy, ECHO, "ran");
                  }
                }));
    try (Sandbox sandbox = rig.sandbox().build()) {
      rig.warmUp(sandbox);
      Attempt launch = turn -> Rig.expect(sandbox, Rig.Way.of(turn), policy, ECHO, "ran");
      table.row("State folder full at each step of a launch", () -> sweep(Rig.STATE, launch));
      if (rig.hasPlaceholders()) {
        table.row("Workspace full at each placeholder", () -> sweep(Rig.SMALL, launch));
      }
      table.row("A child fills both disks, beside another launch", () -> filledByAChild(sandbox));
      table.row("The host fills the state folder during launches", () -> filledByTheHost(sandbox));
      table.row("The output file's disk is full", () -> outputFile(sandbox));
    }
  }

  /** The launcher and JNA are unpacked here, and a failure must not outlast its cause. */
  private String firstLaunch() throws Exception {
    int refused = 0;
    try (Sandbox sandbox = rig.sandbox().build()) {
      for (boolean ran = false; !ran; ) {
        Filler filler = new Filler(Rig.STATE, Filler.Unit.BLOCKS, refused);
        try (filler) {
          Rig.expect(sandbox, Rig.Way.RUN, rig.policy(PROJECT), ECHO, "ran");
          ran = true;
        } catch (FenceException e) {
          require(e.problem().contains(FULL) && e.remedy().contains("room"), e);
          refused++;
        }
      }
      Watching watching = sandbox.run(rig.policy(PROJECT), ECHO).watching();
      require(!rig.isNative() || watching.status() == Watching.Status.ON, watching);
    }
    return refused + " refused; with room again, the same sandbox works in full";
  }

  /** Leaves no room, then a block more each time until the attempt succeeds; then so for inodes. */
  private String sweep(Path disk, Attempt attempt) throws Exception {
    Census before = Census.take();
    Set<String> codes = new TreeSet<>();
    int refused = 0;
    for (Filler.Unit unit : Filler.Unit.values()) {
      boolean ran = false;
      for (int room = 0; !ran; room++) {
        Filler filler = new Filler(disk, unit, room);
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

  private String filledByAChild(Sandbox sandbox) throws Exception {
    Census before = Census.take();
    Path filler = PROJECT.resolve("filler");
    String fill = "cat /dev/zero > \"$TMPDIR/filler\"; cat /dev/zero > filler";
    Launch other = sandbox.wrap(rig.policy(Rig.workspace(0)), ECHO);
    try (other) {
      Outcome outcome = sandbox.run(rig.policy(PROJECT), Rig.shell(PROJECT, fill));
      require(outcome.stderr().contains(FULL), outcome.stderr());
      require(outcome.failures().isEmpty(), outcome.failures());
    }
    Files.delete(filler);
    return "the child got the error; " + before.requireRestored();
  }

  /** Another program takes each block as clean-up frees it, so the ledger cannot be saved. */
  private String filledByTheHost(Sandbox sandbox) throws Exception {
    Census before = Census.take();
    Command waiting = Rig.shell(PROJECT, "sleep 600");
    int failures = 0;
    for (int round = 0; round < rig.scaled(30); round++) {
      FencedProcess first = sandbox.start(rig.policy(PROJECT), waiting);
      FencedProcess second = sandbox.start(rig.policy(PROJECT), waiting);
      try (Filler filler = new Filler(Rig.STATE, Filler.Unit.BLOCKS, 0)) {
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
    Census before = Census.take();
    Path file = Rig.SMALL.resolve("output");
    Path folder = Rig.workspace(0);
    for (String script : new String[] {"yes", "echo little"}) {
      Filler filler = new Filler(Rig.SMALL, Filler.Unit.BLOCKS, script.equals("yes") ? 8 : 0);
      try (filler;
          OutputStream sink = new FileOutputStream(file.toFile())) {
        Outcome outcome =
            sandbox.run(rig.policy(folder), Rig.shell(folder, script).withStdout(Output.to(sink)));
        require(
            outcome.failures().toString().contains(FULL), "output was lost in silence: " + outcome);
      } finally {
        Files.delete(file);
      }
    }
    return "the outcome names the error; " + before.requireRestored();
  }
}

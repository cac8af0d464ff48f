package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Interrupts the caller, which closes any channel that it blocks on and drops that one's locks. */
record Interrupts(Fixture fixture, Table table) {
  void run() throws Exception {
    table.row("Interrupted without pause through a JVM's first launches", this::fromTheStart);
    int count = fixture.scaled(300);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      long launchNanos = fixture.warmUp(sandbox);
      table.row(
          count + " callers interrupted: before, at a random moment, without pause",
          () -> {
            Snapshot before = Snapshot.take();
            for (int turn = 0; turn < count; turn++) {
              Fixture.Way way = Fixture.Way.of(turn);
              int when = turn / 3 % 3;
              long delay = when == 1 ? fixture.random.nextLong(launchNanos) : 0;
              interrupt(() -> launch(sandbox, way, when == 0), delay, when == 2);
              before.requireNothingLeft(way + " interrupted at " + delay / 1_000 + " µs");
            }
            require(ownerLocks() == 1, "the sandbox has lost its lock, and could be reaped");
            fixture.ordinary(sandbox, 0);
            return before.requireRestored() + "; its lock is kept";
          });
    }
  }

  /** Opening, the trial, and loading the proxy and the supervisor all happen here. */
  private String fromTheStart() throws Exception {
    interrupt(
        () -> {
          try (Sandbox sandbox = fixture.sandbox().build()) {
            for (Fixture.Way way : Fixture.Way.values()) {
              launch(sandbox, way, true);
            }
          }
          return true;
        },
        0,
        true);
    fixture.warmUp();
    require(
        Snapshot.files().stream().noneMatch(file -> file.contains("/owners/")), Snapshot.files());
    return "they ran, and so did later ones";
  }

  private static void interrupt(Callable<Boolean> work, long delay, boolean withoutPause)
      throws Exception {
    FutureTask<Boolean> task = new FutureTask<>(work);
    Thread caller = new Thread(task, Snapshot.OWN_THREAD);
    caller.start();
    Fixture.pause(delay);
    do {
      caller.interrupt();
      Fixture.pause(TimeUnit.MICROSECONDS.toNanos(100));
    } while (withoutPause && !task.isDone());
    task.get(60, TimeUnit.SECONDS);
  }

  /** Only run may throw. The others finish their work, and keep the flag for the caller. */
  private boolean launch(Sandbox sandbox, Fixture.Way way, boolean before) throws Exception {
    Path folder = Fixture.workspace(0);
    Policy policy = fixture.policy(folder);
    Command tree = fixture.hardToKill(folder);
    if (before) {
      Thread.currentThread().interrupt();
    }
    switch (way) {
      case RUN -> {
        try {
          throw new AssertionError("run returned " + sandbox.run(policy, tree));
        } catch (InterruptedException expected) {
          return true;
        }
      }
      case START -> {
        FencedProcess process = sandbox.start(policy, tree);
        require(process.isAlive(), "the interrupt ended a started launch");
        process.destroyForcibly().onExit().join();
      }
      case WRAP -> {
        Process process;
        try (Launch launch = sandbox.wrap(policy, tree)) {
          process = Fixture.spawn(launch);
        }
        process.onExit().join();
      }
    }
    require(!before || Thread.interrupted(), way + " swallowed the interrupt");
    return true;
  }

  private static long ownerLocks() throws Exception {
    String mine = ".* POSIX .* " + ProcessHandle.current().pid() + " \\S+ 0 0";
    return Files.readAllLines(Path.of("/proc/locks")).stream()
        .filter(lock -> lock.matches(mine))
        .count();
  }
}

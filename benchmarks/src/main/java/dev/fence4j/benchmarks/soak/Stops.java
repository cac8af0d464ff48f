package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Stops a process tree in every way that there is, at a random moment of its set-up or life. */
record Stops(Fixture fixture, Table table) {
  private enum Stop {
    DESTROY,
    DESTROY_FORCIBLY,
    KILL_THE_WRAPPER,
    TIMEOUT,
    STOP_FROM_ANOTHER_THREAD,
    CLOSE_THE_SANDBOX,
    CLOSE_A_WRAPPED_LAUNCH,
    CLOSE_WHILE_IT_IS_SPAWNED,
    TIMEOUT_OF_A_WRAPPED_LAUNCH,
    KILL_A_WRAPPED_LAUNCH
  }

  void run() throws Exception {
    int count = fixture.scaled(500);
    try (Sandbox sandbox = fixture.sandbox().build()) {
      long launchNanos = fixture.warmUp(sandbox);
      stop(sandbox, Stop.TIMEOUT, 0, launchNanos);
      table.row(
          count + " launches stopped at random moments, in ten ways",
          () -> {
            Snapshot before = Snapshot.take();
            for (int turn = 0; turn < count; turn++) {
              Stop stop = Stop.values()[turn % Stop.values().length];
              // Squared, so that the short steps at the start get their share.
              long delay = 1 + (long) (Math.pow(fixture.random.nextDouble(), 2) * 2 * launchNanos);
              stop(sandbox, stop, fixture.random.nextInt(4), delay);
              if (!fixture.isNative()) {
                before.awaitProcesses();
              } else if (stop == Stop.KILL_THE_WRAPPER || stop == Stop.KILL_A_WRAPPED_LAUNCH) {
                before.awaitHelpers();
              }
              before.requireNothingLeft(stop + " at " + delay / 1_000 + " µs");
            }
            return before.requireRestored();
          });
    }
  }

  private void stop(Sandbox sandbox, Stop stop, int workspace, long delay) throws Exception {
    Path folder = Fixture.workspace(workspace);
    Policy policy = fixture.policy(folder);
    Command tree = fixture.hardToKill(folder);
    switch (stop) {
      case DESTROY, DESTROY_FORCIBLY, KILL_THE_WRAPPER -> {
        FencedProcess process = sandbox.start(policy, tree);
        Fixture.pause(delay);
        switch (stop) {
          case DESTROY -> process.destroy();
          case DESTROY_FORCIBLY -> process.destroyForcibly();
          default -> process.toHandle().destroyForcibly();
        }
        Fixture.awaitExit(process);
        requireStopped(process.outcome());
      }
      case TIMEOUT -> {
        Outcome outcome = sandbox.run(policy, tree.withTimeout(Duration.ofNanos(delay)));
        require(outcome.timedOut(), "a timeout was not reported");
        requireStopped(outcome);
      }
      case STOP_FROM_ANOTHER_THREAD -> {
        Future<Outcome> outcome = Table.inBackground(() -> sandbox.run(policy, tree));
        Fixture.pause(delay);
        while (!outcome.isDone()) {
          sandbox.stop(sandbox.liveLaunches());
          Fixture.pause(TimeUnit.MICROSECONDS.toNanos(50));
        }
        requireStopped(outcome.get());
      }
      case CLOSE_THE_SANDBOX -> closeDuring(policy, tree, 4 * delay);
      case TIMEOUT_OF_A_WRAPPED_LAUNCH -> {
        try (Launch launch = sandbox.wrap(policy, tree.withTimeout(Duration.ofNanos(delay)))) {
          Fixture.awaitExit(Fixture.spawn(launch));
        }
      }
      case CLOSE_WHILE_IT_IS_SPAWNED -> {
        Future<Process> process;
        try (Launch launch = sandbox.wrap(policy, tree)) {
          process = Table.inBackground(() -> Fixture.spawn(launch));
          Fixture.pause(delay / 4);
        }
        Fixture.awaitExit(process.get());
      }
      case CLOSE_A_WRAPPED_LAUNCH, KILL_A_WRAPPED_LAUNCH -> {
        Process process;
        try (Launch launch = sandbox.wrap(policy, tree)) {
          process = Fixture.spawn(launch);
          Fixture.pause(delay);
          if (stop == Stop.KILL_A_WRAPPED_LAUNCH) {
            process.destroyForcibly();
          }
        }
        Fixture.awaitExit(process);
      }
    }
  }

  /** A new sandbox, so that the close may also fall in its trial. */
  private void closeDuring(Policy policy, Command tree, long delay) throws Exception {
    Future<Boolean> ran;
    try (Sandbox closing = fixture.sandbox().build()) {
      ran =
          Table.inBackground(
              () -> {
                try {
                  requireStopped(closing.run(policy, tree));
                  return true;
                } catch (IllegalStateException e) {
                  require("The sandbox is closed".equals(e.getMessage()), e);
                  return false;
                }
              });
      Fixture.pause(delay);
    }
    ran.get(60, TimeUnit.SECONDS);
  }

  private static void requireStopped(Outcome outcome) {
    require(outcome.exitCode() > 128, "a stopped launch exited with " + outcome.exitCode());
    require(outcome.failures().isEmpty(), outcome.failures());
  }
}

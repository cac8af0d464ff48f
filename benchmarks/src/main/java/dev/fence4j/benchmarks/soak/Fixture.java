package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The settings of a soak, and the folders, policies and launches that its scenarios share. */
final class Fixture {
  static final Path STATE = Path.of("/var/tmp");
  static final Path WORK = Path.of("/mnt/work");
  static final Path OUTSIDE = Path.of("/mnt/outside");
  static final Path SMALL = Path.of("/mnt/small");

  /** Holds what Fence's own backends see as {@code /tmp} and {@code /dev/shm}. */
  private static final Path SHARED = Path.of("/mnt/shared");

  static final List<Path> FOLDERS =
      List.of(STATE, WORK, OUTSIDE, SMALL, SHARED, Path.of("/mnt/home"), Path.of("/mnt/tmp"));

  private static final int WORKSPACES = 4;

  /** The three ways to launch. */
  enum Way {
    RUN,
    START,
    WRAP;

    static Way of(int turn) {
      return values()[turn % values().length];
    }
  }

  final String backend;
  final Random random;
  private final int percent;

  Fixture(String backend, int percent, long seed) {
    this.backend = backend;
    this.percent = percent;
    random = new Random(seed);
  }

  int scaled(int full) {
    return (int) Math.max(1, (long) full * percent / 100);
  }

  /** Half of the workspaces are repositories, which have more paths to protect. */
  void makeWorkspaces() throws IOException, InterruptedException {
    for (int i = 0; i < WORKSPACES; i++) {
      Files.createDirectory(workspace(i));
      if (i % 2 == 0) {
        gitInit(workspace(i));
      }
    }
  }

  static void gitInit(Path folder) throws IOException, InterruptedException {
    Process git = new ProcessBuilder("git", "init", "-q", folder.toString()).start();
    require(git.waitFor() == 0, "git init failed");
  }

  static Path workspace(int turn) {
    return WORK.resolve("project" + turn % WORKSPACES);
  }

  Sandbox.Builder sandbox() {
    return backend.equals("docker")
        ? Sandbox.builder().backend(Docker.builder().image("fence-test:tools").build())
        : Sandbox.builder().backend(backend);
  }

  /**
   * Fence's own backends, under which the kernel reports, no placeholder is made and no other
   * program takes part.
   */
  boolean isNative() {
    return backend.equals("bubblewrap") || backend.equals("landlock");
  }

  Policy policy(Path folder) {
    return Policy.builder().allowHost("allowed.invalid").workspace(folder).build();
  }

  /** A script that makes a file in each place that the launch's end must empty. */
  private String litter() {
    String ownNames = " && mkdir /tmp/own$$ && : > /tmp/own$$/file && : > /dev/shm/own$$";
    return ": > \"$TMPDIR/scratch\"" + (isNative() ? ownNames : "");
  }

  /** One child leaves its session, and one ignores TERM. */
  Command hardToKill(Path folder) {
    return shell(folder, litter() + "; setsid sleep 600 & (trap '' TERM; sleep 600) & wait");
  }

  static Command shell(Path folder, String script) {
    return Command.of("sh", "-c", script).withDirectory(folder).withGrace(Duration.ofMillis(20));
  }

  /** Launches a script that must succeed, print {@code expected} and be cleaned up. */
  static void expect(Sandbox sandbox, Way way, Policy policy, Command command, String expected)
      throws IOException, InterruptedException {
    String printed;
    Outcome outcome;
    if (way == Way.RUN) {
      outcome = sandbox.run(policy, command);
      printed = outcome.stdout();
    } else if (way == Way.START) {
      FencedProcess process = sandbox.start(policy, command);
      printed = outputOf(process);
      outcome = process.outcome();
    } else {
      try (Launch launch = sandbox.wrap(policy, command)) {
        Process process = spawn(launch);
        printed = outputOf(process);
        outcome = launch.finish(process.waitFor());
      }
    }
    require(
        outcome.exitCode() == 0 && printed.strip().equals(expected),
        way + " exited with " + outcome.exitCode() + " after " + printed + outcome.stderr());
    require(outcome.failures().isEmpty(), outcome.failures());
  }

  private static String outputOf(Process process) throws IOException {
    try (InputStream out = process.getInputStream()) {
      return new String(out.readAllBytes(), UTF_8);
    }
  }

  static Process spawn(Launch launch) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(launch.argv()).redirectError(Redirect.DISCARD);
    builder.environment().putAll(launch.environment());
    return builder.start();
  }

  /** An ordinary launch, which leaves files in its temporary folders. */
  void ordinary(Sandbox sandbox, int turn) throws IOException, InterruptedException {
    Path folder = workspace(turn);
    Command command = shell(folder, litter() + " && echo " + turn);
    expect(sandbox, Way.of(turn), policy(folder), command, Integer.toString(turn));
  }

  /** Loads what stays for the life of a JVM, and returns the nanoseconds that a launch takes. */
  long warmUp() throws IOException, InterruptedException {
    try (Sandbox sandbox = sandbox().build()) {
      return warmUp(sandbox);
    }
  }

  long warmUp(Sandbox sandbox) throws IOException, InterruptedException {
    Command refused = shell(workspace(0), "curl -s http://refused.invalid/; : > /mnt/outside/x");
    require(!sandbox.run(policy(workspace(0)), refused).refusals().isEmpty(), "nothing refused");
    int rounds = isNative() ? 30 : 3;
    long start = System.nanoTime();
    for (int turn = 0; turn < rounds; turn++) {
      ordinary(sandbox, turn);
    }
    return (System.nanoTime() - start) / rounds;
  }

  static void pause(long nanos) {
    long end = System.nanoTime() + nanos;
    for (long left = nanos; left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  static void awaitExit(Process process) throws InterruptedException {
    require(process.waitFor(60, TimeUnit.SECONDS), "a launch that was stopped still runs");
  }
}

package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Warm launch-to-exit of {@code true}, beside bare bubblewrap and beside no fence. */
public final class LaunchBenchmark {
  private static final int WARM_UP = 1_500;
  private static final int ROUNDS = 500;
  private static final List<String> BARE =
      List.of(
          ("bwrap --unshare-user-try --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try"
                  + " --unshare-net --ro-bind / / --dev /dev --proc /proc true")
              .split(" "));

  private LaunchBenchmark() {}

  public static void main(String[] args) throws Exception {
    Path work = Files.createTempDirectory("fence-benchmark").toRealPath();
    Command command = Command.of("true").withDirectory(work);
    Policy hosts = Policy.builder().allowWrite(work).allowHost("example.org").build();
    Policy workspace = hosts.toBuilder().workspace(work).build();
    try (Sandbox sandbox = Sandbox.builder().backend("bubblewrap").build();
        Sandbox landlock = Sandbox.builder().backend("landlock").build()) {
      new Rounds(WARM_UP, ROUNDS)
          .addBaseline("Bare bwrap", () -> spawn(BARE))
          .add("Fence: a write grant and a host list", () -> sandbox.run(hosts, command).exitCode())
          .add(
              "The same, not watched",
              () -> sandbox.run(hosts, command.withWatching(false)).exitCode())
          .add(
              "Fence: a workspace and a host list",
              () -> sandbox.run(workspace, command).exitCode())
          .print();
      new Rounds(WARM_UP, ROUNDS)
          .addBaseline("No fence", () -> spawn(List.of("true")))
          .add(
              "`landlock`: a write grant and a host list",
              () -> landlock.run(hosts, command).exitCode())
          .print();
    } finally {
      Files.delete(work);
    }
  }

  private static int spawn(List<String> argv) throws Exception {
    return new ProcessBuilder(argv).start().waitFor();
  }
}

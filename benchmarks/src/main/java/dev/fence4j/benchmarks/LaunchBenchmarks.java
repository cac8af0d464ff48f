package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.docker.Docker;
import dev.fence4j.internal.util.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Warm launch-to-exit of {@code true} on each backend, beside its bare mechanism. */
final class LaunchBenchmarks {
  private static final String IMAGE_VARIABLE = "FENCE_BENCHMARK_IMAGE";
  private static final String HOSTS = "A write grant and a host list";
  private static final String WORKSPACE = "A workspace and a host list";
  private static final List<String> TRUE = List.of("true");
  private static final List<String> BARE_BWRAP =
      Text.words(
          "bwrap --unshare-user-try --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try"
              + " --unshare-net --ro-bind / / --dev /dev --proc /proc true");
  private static final List<String> HARDENED_DOCKER =
      Text.words(
          "docker run --rm --init --cap-drop=ALL --security-opt=no-new-privileges:true"
              + " --pids-limit=512 --network=none --pull=never");

  private LaunchBenchmarks() {}

  static void bubblewrap(Bench bench) throws Exception {
    Sandbox sandbox = bench.sandbox("bubblewrap");
    Command command = bench.command(TRUE);
    Policy hosts = hosts(bench);
    Policy workspace = workspace(bench);
    new Rounds("Warm launch, `bubblewrap`", 1_500, 500)
        .add("Bare `bwrap`", () -> start(BARE_BWRAP))
        .add(HOSTS, () -> sandbox.run(hosts, command).exitCode())
        .add(
            "The same, not watched",
            () -> sandbox.run(hosts, command.withWatching(false)).exitCode())
        .add(WORKSPACE, () -> sandbox.run(workspace, command).exitCode())
        .print();
    ProcessBuilder srt = bench.srt();
    new Rounds("Warm launch, `bubblewrap` beside srt", 3, 31)
        .add(HOSTS, () -> sandbox.run(hosts, command).exitCode())
        .add("srt's own command", () -> srt.start().waitFor())
        .print();
  }

  static void landlock(Bench bench) throws Exception {
    Sandbox sandbox = bench.sandbox("landlock");
    Command command = bench.command(TRUE);
    Policy hosts = hosts(bench);
    Policy workspace = workspace(bench);
    new Rounds("Warm launch, `landlock`", 1_500, 500)
        .add("A plain `ProcessBuilder`", () -> start(TRUE))
        .add(HOSTS, () -> sandbox.run(hosts, command).exitCode())
        .add(WORKSPACE, () -> sandbox.run(workspace, command).exitCode())
        .print();
  }

  static void rules(Bench bench) throws Exception {
    Sandbox sandbox = bench.sandbox("bubblewrap");
    Command command = bench.command(TRUE);
    Rounds rounds = new Rounds("A workspace and many rules, `bubblewrap`", 40, 61);
    for (int count : List.of(100, 1_200)) {
      Path others = bench.work.resolveSibling("rules" + count);
      Policy policy =
          ManyRules.add(workspace(bench).toBuilder(), count, bench.work, others).build();
      String name = String.format(Locale.ROOT, "%,d path rules", count);
      rounds.add(name, () -> sandbox.run(policy, command).exitCode());
    }
    rounds.print();
  }

  static void srt(Bench bench) throws Exception {
    ProcessBuilder srt = bench.srt();
    Rounds rounds = new Rounds("Warm launch, `srt`", 5, 41);
    compare(
        bench, bench.sandbox("srt"), rounds.add("srt's own command", () -> srt.start().waitFor()));
  }

  private static String image() throws Bench.Unavailable {
    String image = System.getenv(IMAGE_VARIABLE);
    if (image == null) {
      throw new Bench.Unavailable("Set " + IMAGE_VARIABLE + " to an image that the engine has.");
    }
    return image;
  }

  static Sandbox dockerSandbox(Bench bench) throws Exception {
    return bench.sandbox(Sandbox.builder().backend(Docker.builder().image(image()).build()));
  }

  static void docker(Bench bench) throws Exception {
    Sandbox sandbox = dockerSandbox(bench);
    List<String> bare = new ArrayList<>(HARDENED_DOCKER);
    Object uid = Files.getAttribute(bench.work, "unix:uid");
    Object gid = Files.getAttribute(bench.work, "unix:gid");
    bare.addAll(List.of("--user=" + uid + ":" + gid, image(), "true"));
    Rounds rounds = new Rounds("Warm launch, `docker`", 5, 41);
    compare(bench, sandbox, rounds.add("A hardened `docker run`", () -> start(bare)));
  }

  private static void compare(Bench bench, Sandbox sandbox, Rounds withBaseline) throws Exception {
    Command command = bench.command(TRUE);
    Policy hosts = hosts(bench);
    Policy workspace = workspace(bench);
    withBaseline
        .add(HOSTS, () -> sandbox.run(hosts, command).exitCode())
        .add(WORKSPACE, () -> sandbox.run(workspace, command).exitCode())
        .print();
  }

  private static Policy hosts(Bench bench) {
    return Policy.builder().allowWrite(bench.work).allowHost("example.org").build();
  }

  static Policy workspace(Bench bench) {
    return hosts(bench).toBuilder().workspace(bench.work).build();
  }

  private static int start(List<String> argv) throws Exception {
    return new ProcessBuilder(argv).start().waitFor();
  }
}

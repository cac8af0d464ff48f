package dev.fence4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Command;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.linux.Bubblewrap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Real work inside each Linux backend, beside the same with no fence. */
final class WorkBenchmarks {
  private static final String BUBBLEWRAP = "`bubblewrap`, a workspace";
  private static final String LANDLOCK = "`landlock`, a workspace";

  private WorkBenchmarks() {}

  /** Twenty files to a folder, which is near the Linux tree's sixteen. */
  static void git(Bench bench) throws Exception {
    Sandbox bubblewrap = bench.sandbox("bubblewrap");
    Sandbox landlock = bench.sandbox("landlock");
    for (int i = 0; i < 50_000; i++) {
      Path folder = Files.createDirectories(bench.work.resolve(i / 1_000 + "/" + i / 20));
      Files.writeString(folder.resolve("file-" + i), "the same\n");
    }
    // A file as new as the index is read again by every status, so the index is written twice.
    String commit =
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.org -c"
            + " commit.gpgSign=false commit -qm a && sleep 2 && git update-index --really-refresh";
    if (bench.spawn(List.of("sh", "-c", commit)) != 0) {
      throw new Bench.Unavailable("git could not make a repository.");
    }
    Policy workspace = Policy.builder().workspace(bench.work).build();

    // One shell stays up and runs git once for each line, as an agent's does.
    List<String> shell =
        List.of("sh", "-c", "while read -r _; do git status >/dev/null; printf $?; done");
    Command loop = bench.command(shell);
    Process plain = new ProcessBuilder(shell).directory(bench.work.toFile()).start();
    try {
      Process watched = bubblewrap.start(workspace, loop);
      Process unwatched = bubblewrap.start(workspace, loop.withWatching(false));
      Process supervised = landlock.start(workspace, loop);
      new Rounds("`git status` on 50,000 files, in a running launch", 10, 61)
          .add("No fence", () -> ask(plain))
          .add(BUBBLEWRAP, () -> ask(watched))
          .add("The same, not watched", () -> ask(unwatched))
          .add(LANDLOCK, () -> ask(supervised))
          .print();
      for (Process process : List.of(watched, unwatched, supervised)) {
        process.destroyForcibly().waitFor();
      }
    } finally {
      plain.destroy();
    }

    List<String> status = List.of("git", "status");
    Command command = bench.command(status);
    new Rounds("The same, as a launch of its own", 10, 61)
        .add("No fence", () -> bench.spawn(status))
        .add(BUBBLEWRAP, () -> bubblewrap.run(workspace, command).exitCode())
        .add(LANDLOCK, () -> landlock.run(workspace, command).exitCode())
        .print();
  }

  /** Has the shell run git once, and gives the first digit of the status. */
  private static int ask(Process shell) throws IOException {
    shell.getOutputStream().write("\n".getBytes(UTF_8));
    shell.getOutputStream().flush();
    return shell.getInputStream().read() - '0';
  }

  static void copy(Bench bench) throws Exception {
    Sandbox bubblewrap = bench.sandbox("bubblewrap");
    Sandbox landlock = bench.sandbox("landlock");
    Sandbox mounts =
        bench.sandbox(Sandbox.builder().backend(Bubblewrap.builder().useMounts(true).build()));
    for (int i = 0; i < 5_000; i++) {
      Path folder = Files.createDirectories(bench.work.resolve("files/" + i / 100));
      Files.write(folder.resolve("file-" + i), new byte[4_096]);
    }
    List<String> copy = List.of("cp", "-r", "files", "copy");
    Policy workspace = Policy.builder().workspace(bench.work).build();
    Path secret = Files.writeString(bench.work.resolve(".env"), "");
    Policy hiding = workspace.toBuilder().denyRead(secret).build();
    Policy grant = Policy.builder().allowWrite(bench.work).build();
    Policy monitor = grant.toBuilder().mode(Mode.MONITOR).build();
    Command command = bench.command(copy);
    new Rounds("Copying 5,000 files", 5, 21)
        .add("No fence", () -> bench.spawn(copy))
        .add(BUBBLEWRAP, () -> bubblewrap.run(workspace, command).exitCode())
        .add("The same, with a read deny in it", () -> bubblewrap.run(hiding, command).exitCode())
        .add(BUBBLEWRAP + ", `useMounts`", () -> mounts.run(workspace, command).exitCode())
        .add(
            "`bubblewrap`, a write grant, not watched",
            () -> bubblewrap.run(grant, command.withWatching(false)).exitCode())
        .add(LANDLOCK, () -> landlock.run(workspace, command).exitCode())
        .add("Monitor", () -> landlock.run(monitor, command).exitCode())
        .afterEach(() -> bench.spawn(List.of("rm", "-r", "copy")))
        .print();
  }

  /** The runner's sample project: it compiles, runs three tests, one with a mock, and packs. */
  static void maven(Bench bench) throws Exception {
    Sandbox bubblewrap = bench.sandbox("bubblewrap");
    Sandbox landlock = bench.sandbox("landlock");
    List<String> build = placeSample(bench);
    Policy policy = Policy.builder().workspace(bench.work).build();
    Command command = bench.command(build).inheritEnv("JAVA_HOME");
    new Rounds("A Maven build", 1, 21)
        .add("No fence", () -> bench.spawn(build))
        .add(BUBBLEWRAP, () -> bubblewrap.run(policy, command).exitCode())
        .add(LANDLOCK, () -> landlock.run(policy, command).exitCode())
        .afterEach(() -> bench.spawn(List.of("rm", "-r", "target")))
        .print();
  }

  /** Returns the command that builds it. */
  static List<String> placeSample(Bench bench) throws Exception {
    Path work = bench.work;
    place("resources/sample/pom.xml", work.resolve("pom.xml"));
    place("java/sample/Greeter.java", work.resolve("src/main/java/sample/Greeter.java"));
    place("java/sample/GreeterTest.java", work.resolve("src/test/java/sample/GreeterTest.java"));
    List<String> build =
        List.of(
            "mvn", "-o", "-q", "-Daether.enhancedLocalRepository.trackingFilename=none", "verify");
    if (bench.spawn(build) != 0) {
      throw new Bench.Unavailable("The sample does not build offline. Run `mvn verify` once.");
    }
    return build;
  }

  private static void place(String source, Path target) throws IOException {
    Files.createDirectories(target.resolveSibling(""));
    Files.copy(Path.of("examples/src/test", source), target);
  }
}

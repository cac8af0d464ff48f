package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Mode;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Real work inside each Linux backend, beside the same with no fence. Run it in the checkout. */
public final class WorkBenchmark {
  private final Path work;
  private final Sandbox bubblewrap;
  private final Sandbox landlock;

  private WorkBenchmark(Path work, Sandbox bubblewrap, Sandbox landlock) {
    this.work = work;
    this.bubblewrap = bubblewrap;
    this.landlock = landlock;
  }

  /** The arguments choose among {@code copy} and {@code maven}; by default, both. */
  public static void main(String[] args) throws Exception {
    Path work = Files.createTempDirectory("fence-benchmark").toRealPath();
    try (Sandbox bubblewrap = Sandbox.builder().backend("bubblewrap").build();
        Sandbox landlock = Sandbox.builder().backend("landlock").build()) {
      WorkBenchmark benchmark = new WorkBenchmark(work, bubblewrap, landlock);
      if (args.length == 0 || List.of(args).contains("copy")) {
        benchmark.copy();
      }
      if (args.length == 0 || List.of(args).contains("maven")) {
        benchmark.maven();
      }
    } finally {
      new ProcessBuilder("rm", "-rf", work.toString()).start().waitFor();
    }
  }

  private void copy() throws Exception {
    for (int i = 0; i < 5_000; i++) {
      Path folder = Files.createDirectories(work.resolve("files/" + i / 100));
      Files.write(folder.resolve("file-" + i), new byte[4_096]);
    }
    List<String> copy = List.of("cp", "-r", "files", "copy");
    Policy enforce = Policy.builder().allowWrite(work).build();
    Policy monitor = enforce.toBuilder().mode(Mode.MONITOR).build();
    Command command = Command.of(copy).withDirectory(work);
    new Rounds("Copying 5,000 files", 5, 21)
        .addBaseline("No fence", () -> spawn(copy))
        .add("Monitor", () -> landlock.run(monitor, command).exitCode())
        .add("Enforce, `landlock`", () -> landlock.run(enforce, command).exitCode())
        .add("Enforce, `bubblewrap`", () -> bubblewrap.run(enforce, command).exitCode())
        .add(
            "The same, not watched",
            () -> bubblewrap.run(enforce, command.withWatching(false)).exitCode())
        .afterEach(() -> spawn(List.of("rm", "-r", "copy")))
        .print();
  }

  /** The runner's sample project: it compiles, runs three tests, one with a mock, and packs. */
  private void maven() throws Exception {
    Path tests = Path.of("examples/src/test");
    place(tests.resolve("resources/sample/pom.xml"), "pom.xml");
    place(tests.resolve("java/sample/Greeter.java"), "src/main/java/sample/Greeter.java");
    place(tests.resolve("java/sample/GreeterTest.java"), "src/test/java/sample/GreeterTest.java");
    List<String> build =
        List.of(
            "mvn", "-o", "-q", "-Daether.enhancedLocalRepository.trackingFilename=none", "verify");
    Policy policy = Policy.builder().allowWrite(work).build();
    Command command = Command.of(build).withDirectory(work).inheritEnv("JAVA_HOME");
    new Rounds("A Maven build", 1, 25)
        .addBaseline("No fence", () -> spawn(build))
        .add("Enforce, `landlock`", () -> landlock.run(policy, command).exitCode())
        .add("Enforce, `bubblewrap`", () -> bubblewrap.run(policy, command).exitCode())
        .afterEach(() -> spawn(List.of("rm", "-r", "target")))
        .print();
  }

  private void place(Path source, String name) throws Exception {
    Files.createDirectories(work.resolve(name).resolveSibling(""));
    Files.copy(source, work.resolve(name));
  }

  private int spawn(List<String> argv) throws Exception {
    ProcessBuilder builder = new ProcessBuilder(argv).directory(work.toFile());
    return builder.redirectErrorStream(true).redirectOutput(Redirect.DISCARD).start().waitFor();
  }
}

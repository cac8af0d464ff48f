package dev.fence4j.benchmarks;

import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;

/**
 * Checkpoints beside {@code cp -a} and {@code git status}, and on ten times the files. It runs in a
 * JVM of its own with a heap of 128 MB. The variable FENCE_BENCHMARK_FILES sets another size.
 */
final class UndoBenchmark {
  private static final int FILES =
      Integer.parseInt(System.getenv().getOrDefault("FENCE_BENCHMARK_FILES", "50000"));
  private static final int MEAN_BYTES = 10_000;

  private final Bench bench;
  private int copies;

  private UndoBenchmark(Bench bench) {
    this.bench = bench;
  }

  static void measure(Bench unused) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    ProcessBuilder jvm =
        new ProcessBuilder(java, "-Xmx128m", "-cp", classPath, UndoBenchmark.class.getName());
    int status = jvm.inheritIO().start().waitFor();
    if (status != 0) {
      throw new IllegalStateException("The checkpoints' JVM exited with " + status);
    }
  }

  public static void main(String[] args) throws Exception {
    try (Bench bench = new Bench()) {
      new UndoBenchmark(bench).run();
    }
  }

  private void run() throws Exception {
    Path large = fill("large", FILES);
    Path small = fill("small", FILES / 10);
    // The git folder is outside, so that both sides look at the same files.
    List<String> status = List.of("git", "--git-dir=git", "--work-tree=large", "status");
    check(
        bench.spawn(
            List.of(
                "sh",
                "-ec",
                """
                export GIT_DIR=git GIT_WORK_TREE=large
                git init -q
                git -c core.compression=0 add -A
                git -c user.name=a -c user.email=a@example.org -c commit.gpgSign=false -c gc.auto=0 commit -qm a
                sleep 2
                git update-index --really-refresh
                sync
                """)));
    Checkpoint ofLarge = newStore().take(large);
    Checkpoint ofSmall = newStore().take(small);
    check(bench.spawn(List.of("sync")));

    new Rounds("An unchanged folder of %,d files".formatted(FILES), 10, 21)
        .add("`git status`", () -> bench.spawn(status))
        .add("A later checkpoint", succeeds(ofLarge::next))
        .add("The list of changes", () -> ofLarge.changes().list().size())
        .print();
    new Rounds("A later checkpoint, by size", 2, 21)
        .add("%,d files".formatted(FILES / 10), succeeds(ofSmall::next))
        .add("%,d files".formatted(FILES), succeeds(ofLarge::next))
        .print();

    // Nothing is removed between rounds: ext4 is slow to reuse the inodes that it has just freed.
    new Rounds(
            "The first checkpoint of %,d files, %,d MB"
                .formatted(FILES, (long) FILES * MEAN_BYTES / 1_000_000),
            0,
            3)
        .add("`cp -a`", () -> bench.spawn(List.of("cp", "-a", "large", "copy-" + ++copies)))
        .add("A checkpoint", succeeds(() -> newStore().take(large)))
        .add("A checkpoint of a tenth of the files", succeeds(() -> newStore().take(small)))
        .afterEach(() -> bench.spawn(List.of("sync")))
        .print();
  }

  /** Twenty files to a folder, each with a content and a size of its own. */
  private Path fill(String name, int files) throws IOException {
    Path top = bench.work.resolve(name);
    SplittableRandom random = new SplittableRandom(files);
    for (int i = 0; i < files; i++) {
      byte[] content = new byte[random.nextInt(2 * MEAN_BYTES)];
      random.nextBytes(content);
      Files.write(
          Files.createDirectories(top.resolve(i / 1_000 + "/" + i / 20)).resolve("file-" + i),
          content);
    }
    return top;
  }

  private Checkpoints newStore() throws IOException {
    return Checkpoints.builder().stateFolder(bench.work.resolve("s" + ++copies)).build();
  }

  private static Callable<Integer> succeeds(Callable<Checkpoint> work) {
    return () -> work.call().skipped().size();
  }

  private static void check(int status) {
    if (status != 0) {
      throw new IllegalStateException("Setting up exited with " + status);
    }
  }
}

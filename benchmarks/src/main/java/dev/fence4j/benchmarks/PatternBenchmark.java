package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** A launch with a pattern on 50,000 files, beside one {@code git status} of those files. */
final class PatternBenchmark {
  private static final int FILES = 50_000;
  private static final int MATCHES = 10;

  private static final String COMMIT =
      """
      git init -q
      git add -A
      git -c user.name=a -c user.email=a@example.org -c commit.gpgSign=false -c gc.auto=0 commit -qm a
      sleep 3
      git update-index --really-refresh
      sync
      """;

  private PatternBenchmark() {}

  static void measure(Bench bench) throws Exception {
    Sandbox sandbox = bench.sandbox("bubblewrap");
    // Twenty files to a folder, and two folders in five have subfolders as well.
    Path[] folders = new Path[FILES / 20];
    for (int i = 0; i < FILES; i++) {
      int at = i / 20;
      Path parent = at == 0 ? bench.work : folders[(at - 1) * 2 / 5];
      folders[at] = Files.createDirectories(parent.resolve("folder-" + at));
      Files.createFile(folders[at].resolve(i % (FILES / MATCHES) == 0 ? ".env" : "file-" + i));
    }
    if (bench.spawn(List.of("sh", "-ec", COMMIT)) != 0) {
      throw new Bench.Unavailable("git could not commit the files");
    }
    Policy plain = Policy.builder().workspace(bench.work).build();
    Policy matching = plain.toBuilder().denyReadMatching("**/.env*", "**/.env.example").build();
    Command nothing = bench.command(List.of("true"));
    // A sandbox remembers listings by the text in a pattern, for the last four sets of patterns.
    AtomicReference<Policy> unseen = new AtomicReference<>(withNewName(matching));
    new Rounds("A pattern on %,d files".formatted(FILES), 10, 31)
        .add("`git status`", () -> bench.spawn(List.of("git", "status")))
        .add("A launch with no pattern", () -> sandbox.run(plain, nothing).exitCode())
        .add("A later launch with `**/.env*`", () -> sandbox.run(matching, nothing).exitCode())
        .add(
            "A launch that lists every folder afresh",
            () -> sandbox.run(unseen.getAndSet(withNewName(matching)), nothing).exitCode())
        .print();
  }

  private static Policy withNewName(Policy policy) {
    return policy.toBuilder().denyReadMatching("**/" + System.nanoTime()).build();
  }
}

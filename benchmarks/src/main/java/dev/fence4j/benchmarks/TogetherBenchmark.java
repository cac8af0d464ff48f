package dev.fence4j.benchmarks;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.Session;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** One call of a model's, in a session with a key and limits, between two checkpoints. */
final class TogetherBenchmark {
  private static final int FILES = 5_000;

  private TogetherBenchmark() {}

  static void measure(Bench bench) throws Exception {
    for (int i = 0; i < FILES; i++) {
      Path folder = Files.createDirectories(bench.work.resolve("folder" + i / 20));
      Files.writeString(folder.resolve("file" + i), Integer.toString(i));
    }
    Path outside = Files.createDirectory(bench.work.resolveSibling("outside"));
    Checkpoints checkpoints = Checkpoints.builder().stateFolder(outside).build();
    try (KeyedOrigin origin = new KeyedOrigin(outside)) {
      String script = origin.fetch() + " > answer && date +%s%N >> answer";
      // The child trusts the system's roots too, and curl takes longer to load them than to fetch.
      Path roots = outside.resolve("roots.pem");
      Files.writeString(
          roots,
          Files.readString(origin.certificate())
              + Files.readString(Path.of("/etc/ssl/certs/ca-certificates.crt")));
      String unfenced =
          "%s=%s; export CURL_CA_BUNDLE=%s; %s"
              .formatted(KeyedOrigin.VARIABLE, KeyedOrigin.VALUE, roots, script);
      Rounds rounds = new Rounds("A fetch with a key into a workspace of 5,000 files", 30, 61);
      rounds.add("No fence", () -> bench.spawn(List.of("sh", "-c", unfenced)));
      Policy policy =
          origin
              .allowIn(Policy.builder().workspace(bench.work))
              .limitMemory(2L << 30)
              .limitProcesses(512)
              .build();
      Command command = bench.command(List.of("sh", "-c", script));
      for (String backend : List.of("bubblewrap", "landlock")) {
        Session session = bench.sandbox(backend).openSession(policy);
        rounds.add(
            "`" + backend + "`, in a session with limits", () -> session.run(command).exitCode());
        rounds.add(
            "The same, with a checkpoint and the list of changes",
            () -> {
              Checkpoint before = checkpoints.take(bench.work);
              int status = session.run(command).exitCode();
              return before.changes().list().size() == 1 ? status : 1;
            });
      }
      rounds.print();
    }
  }
}

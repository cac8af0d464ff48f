package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Command;
import dev.fence4j.Ending;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.benchmarks.KeyedOrigin;
import dev.fence4j.undo.Changes;
import dev.fence4j.undo.Checkpoint;
import dev.fence4j.undo.Checkpoints;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** Sessions at once, each with a key and limits, and a checkpoint and an undo around each call. */
record Together(Fixture fixture, Table table) {
  private static final int AT_ONCE = 4;
  private static final int CALLS = 5;

  /** Outside the folders that must end as they began, because checkpoints are meant to stay. */
  private static final Path KEPT = Path.of("/mnt/kept");

  void run() throws Exception {
    int each = fixture.scaled(50);
    Files.createDirectory(KEPT);
    for (int turn = 0; turn < AT_ONCE; turn++) {
      Files.writeString(Fixture.workspace(turn).resolve("notes"), "notes");
    }
    try (KeyedOrigin origin = new KeyedOrigin(KEPT);
        Sandbox sandbox = fixture.sandbox().build()) {
      fixture.warmUp(sandbox);
      // The JDK's caches of TLS sessions and certificates fill first.
      converse(sandbox, origin, Math.min(each, 10));
      table.row(
          "%d sessions with keys, limits and checkpoints".formatted(each * AT_ONCE),
          () -> {
            Snapshot before = Snapshot.take();
            converse(sandbox, origin, each);
            return before.requireRestored();
          });
    }
  }

  private static void converse(Sandbox sandbox, KeyedOrigin origin, int sessions) throws Exception {
    List<Future<Boolean>> conversations = new ArrayList<>();
    for (int turn = 0; turn < AT_ONCE; turn++) {
      Path folder = Fixture.workspace(turn);
      conversations.add(
          Table.inBackground(
              () -> {
                for (int i = 0; i < sessions; i++) {
                  session(sandbox, origin, folder);
                }
                return true;
              }));
    }
    for (Future<Boolean> conversation : conversations) {
      conversation.get();
    }
  }

  private static void session(Sandbox sandbox, KeyedOrigin origin, Path folder) throws Exception {
    Policy policy =
        origin
            .allowIn(Policy.builder().workspace(folder))
            .limitMemory(128 << 20)
            .limitProcesses(64)
            .build();
    Checkpoints checkpoints = Checkpoints.builder().stateFolder(KEPT).build();
    try (Session session = sandbox.openSession(policy, Fixture.shell(folder, "true"))) {
      for (int call = 0; call < CALLS; call++) {
        Checkpoint before = checkpoints.take(folder);
        Outcome fetched = session.run(Command.shell(origin.fetch() + " > answer && rm notes"));
        require(fetched.exitCode() == 0, fetched + fetched.stderr());
        String answer = Files.readString(folder.resolve("answer"));
        require(answer.startsWith("ghp_") && !answer.equals(KeyedOrigin.VALUE), "not scrubbed");
        Changes changes = before.changes();
        require(changes.list().size() == 2, changes.list());
        require(changes.undo().conflicts().isEmpty(), "the undo had conflicts");
        require(Files.readString(folder.resolve("notes")).equals("notes"), "not put back");
        if (call == 1) {
          Outcome posted = session.run(Command.shell(origin.fetch() + " -d text"));
          require(posted.stderr().contains("403"), "the rule let a POST pass");
          Outcome greedy = session.run(Command.shell("head -c 1G /dev/zero | tail"));
          require(greedy.ending() == Ending.MEMORY_LIMIT, greedy);
        }
      }
    }
  }
}

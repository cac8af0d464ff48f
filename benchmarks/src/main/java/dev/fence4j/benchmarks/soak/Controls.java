package dev.fence4j.benchmarks.soak;

import static dev.fence4j.benchmarks.soak.Table.require;

import dev.fence4j.Sandbox;
import java.io.FileInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;

/** Plants one leak of each kind, to show that the snapshot would report it. */
record Controls(Fixture fixture, Table table) {
  void run() throws Exception {
    fixture.warmUp();
    table.row("A planted leak of each kind", this::plantEach);
  }

  private String plantEach() throws Exception {
    Path folder = Fixture.workspace(0);
    expect("descriptor: /dev/zero", () -> new FileInputStream("/dev/zero"));
    expect(
        "thread: planted",
        () -> {
          Semaphore end = new Semaphore(0);
          new Thread(end::acquireUninterruptibly, "planted").start();
          return end::release;
        });
    expect(
        "heap: grew",
        () -> {
          List<byte[]> kept = new ArrayList<>(List.of(new byte[2 * (int) Snapshot.HEAP_SLACK]));
          return kept::clear;
        });
    expect(
        "(sleep)",
        () -> {
          Process sleeper = new ProcessBuilder("sleep", "600").start();
          return () -> sleeper.destroyForcibly().waitFor();
        });
    expect(
        "file: " + folder.resolve(".vscode"),
        () -> {
          Path placeholder = Files.createDirectory(folder.resolve(".vscode"));
          return () -> Files.delete(placeholder);
        });
    expect(
        "lost file",
        () -> {
          Path description = folder.resolve(".git/description");
          Files.delete(description);
          return () -> Files.createFile(description);
        });
    try (Sandbox sandbox = fixture.sandbox().build()) {
      fixture.ordinary(sandbox, 0);
      expect(
          "file: " + Fixture.STATE,
          () -> sandbox.wrap(fixture.policy(folder), Fixture.shell(folder, "true")));
    }
    return "reported: a descriptor, a thread, 1 MiB, a process, a placeholder, a lost file and an"
        + " unclosed launch";
  }

  private static void expect(String report, Callable<AutoCloseable> plant) throws Exception {
    Snapshot before = Snapshot.take();
    AutoCloseable leak = plant.call();
    String reported = "nothing";
    try (leak) {
      before.requireRestored();
    } catch (AssertionError e) {
      reported = String.valueOf(e.getMessage());
    }
    require(reported.contains(report), "expected " + report + ", and was told " + reported);
    before.requireRestored();
  }
}

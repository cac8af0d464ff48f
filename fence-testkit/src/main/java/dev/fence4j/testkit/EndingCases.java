package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** A launch runs as long as it should, and leaves no process behind. */
abstract class EndingCases extends Cases {
  /** A command with a detached grandchild that ignores TERM. All end when the folder goes. */
  private Command tree(String onTerm) throws IOException {
    return python("processes.py", "tree", onTerm, work).withGrace(Machine.TIMEOUT);
  }

  /** Every process of the tree names the probe, which lies in this case's own folder. */
  private List<String> survivors() {
    return Machine.processesNaming(root.resolve("processes.py").toString());
  }

  private void awaitTree() throws Exception {
    Machine.await(
        "the grandchild runs",
        () -> worksOnCopies() ? survivors().size() >= 2 : Files.exists(work.resolve("ready")));
    assertTrue(survivors().size() >= 2, "Control: the tree is seen while it runs");
  }

  private FencedProcess start(Command command) throws Exception {
    FencedProcess process = sandbox.start(writing().build(), command);
    awaitTree();
    return process;
  }

  private void assertHandledAndGone() {
    assertTrue(Files.exists(work.resolve("handled")), "The TERM handler did not run");
    heldNone(survivors(), "these survived:");
  }

  @Test
  void theChildOutlivesTheThreadThatStartedIt() throws Exception {
    Path self = Path.of("/proc/thread-self");
    List<Path> task = new ArrayList<>();
    FutureTask<Shell> start =
        new FutureTask<>(
            () -> {
              if (Files.exists(self)) {
                task.add(self.toRealPath());
              }
              return shell(writing());
            });
    Thread thread = new Thread(start);
    thread.start();
    thread.join();
    // A parent-death signal follows the end of the kernel thread, which comes a little later.
    Machine.await("the thread is gone", () -> task.stream().noneMatch(Files::exists));
    assertEquals("alive", start.get().run("sleep 0.2; echo alive"));
    assertEquals(0, start.get().finish());
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  void destroyRunsTheHandlerAndLeavesNothing() throws Exception {
    FencedProcess process = start(tree("handle"));
    process.destroy();
    assertEquals(3, Machine.awaitExit(process));
    assertFalse(process.outcome().timedOut());
    assertHandledAndGone();
  }

  @Test
  void destroyGivesTheStatusOfACommandThatDiesOfIt() throws Exception {
    FencedProcess process = start(tree("die"));
    process.destroy();
    assertEquals(143, Machine.awaitExit(process));
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  @Sampled
  void aTimeoutRunsTheHandlerAndLeavesNothing() throws Exception {
    Outcome outcome;
    Duration timeout = Duration.ofMillis(250);
    // On a slow machine the time may be up before the handler is there.
    do {
      timeout = timeout.multipliedBy(2);
      assertTrue(timeout.compareTo(Machine.TIMEOUT) < 0, "The command never got ready");
      outcome = sandbox.run(writing().build(), tree("handle").withTimeout(timeout));
    } while (Files.notExists(work.resolve("ready")));
    assertTrue(outcome.timedOut());
    assertEquals(3, outcome.exitCode());
    assertEquals("last words\n", outcome.stdout());
    assertHandledAndGone();
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  void aCommandThatIgnoresTermIsKilledAfterTheGrace() throws Exception {
    FencedProcess process = start(tree("ignore").withGrace(Duration.ofMillis(100)));
    process.destroy();
    assertEquals(137, Machine.awaitExit(process));
    heldNone(survivors(), "these survived:");
  }

  @Enforcement
  @Test
  @RestsOn({"tree-ends", "live-files"})
  @Sampled
  void aNormalExitLeavesNothing() throws Exception {
    FencedProcess process = start(tree("handle"));
    Files.createFile(work.resolve("exit"));
    assertEquals(0, Machine.awaitExit(process));
    heldNone(survivors(), "these survived:");
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  void destroyForciblyLeavesNothing() throws Exception {
    assertEquals(137, Machine.awaitExit(start(tree("handle")).destroyForcibly()));
    assertFalse(Files.exists(work.resolve("handled")));
    heldNone(survivors(), "these survived:");
  }

  @Test
  @RestsOn("tree-ends")
  void destroyForciblyJustAfterTheStartLeavesNothing() throws Exception {
    for (int delay = 0; delay < 40; delay += 4) {
      FencedProcess process = sandbox.start(writing().build(), tree("handle"));
      Thread.sleep(delay);
      assertEquals(137, Machine.awaitExit(process.destroyForcibly()));
      heldNone(survivors(), "these survived:");
    }
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  void closingTheSandboxStopsItsLaunches() throws Exception {
    start(tree("handle"));
    closeSandbox();
    assertHandledAndGone();
  }

  @Enforcement
  @Test
  @RestsOn("tree-ends")
  void interruptingRunLeavesNothing() throws Exception {
    // On this thread, where a missing Python is a skip.
    Command tree = tree("ignore");
    FutureTask<Outcome> run = new FutureTask<>(() -> run(writing(), tree));
    Thread thread = new Thread(run);
    thread.start();
    awaitTree();
    thread.interrupt();
    assertInstanceOf(
        InterruptedException.class, assertThrows(ExecutionException.class, run::get).getCause());
    heldNone(survivors(), "these survived:");
  }

  @Test
  @RestsOn("tree-ends")
  void closingAWrappedLaunchStopsIt() throws Exception {
    Launch launch = closeLater(sandbox.wrap(writing().build(), tree("handle")));
    Shell spawned = spawn(launch.argv());
    awaitTree();
    launch.close();
    assertEquals(3, Machine.awaitExit(spawned.process()));
    assertHandledAndGone();
  }

  @Test
  @RestsOn("tree-ends")
  void aSpawnerThatKillsTheWrapperLeavesNothing() throws Exception {
    Shell spawned = spawn(closeLater(sandbox.wrap(writing().build(), tree("ignore"))).argv());
    awaitTree();
    spawned.process().destroyForcibly();
    Machine.await("nothing survives", () -> survivors().isEmpty());
  }

  @Test
  @RestsOn("tree-ends")
  @Sampled
  void killingTheJvmLeavesNothing() throws Exception {
    Command tree = tree("ignore");
    Shell host = hostJvm(work);
    host.send("exec " + Shell.line(tree.argv()));
    awaitTree();
    Machine.awaitExit(host.process().destroyForcibly());
    Machine.await("nothing survives", () -> survivors().isEmpty());
  }
}

package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Outcome;
import dev.fence4j.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stopping a command ends its tree and no other. Ending a session leaves nothing. */
@RestsOn({"shared-session", "tree-ends"})
abstract class SessionEndingCases extends SessionCases {
  /** Prints the id of the command server, which is the parent of the command's own shim. */
  private static final String SERVER = "sed 's/.*) . //; s/ .*//' /proc/$PPID/stat";

  private void leave(Session session, String name) throws Exception {
    succeed(session, role("detach", name));
    assertEquals(1, survivors("detach " + name).size(), "Control: it is seen while it runs");
  }

  private FencedProcess startTree(Session session, String name) throws Exception {
    FencedProcess process = session.start(role("detach", name, "stay"));
    awaitFile(name);
    return process;
  }

  @Test
  void stoppingACommandInAnyWayEndsItsTreeAndNoOther() throws Exception {
    Session session = open(writing());
    leave(session, "earlier");
    FencedProcess beside = startTree(session, "beside");

    FencedProcess destroyed = startTree(session, "destroyed");
    destroyed.destroy();
    assertEquals(143, destroyed.outcome().exitCode());
    assertEquals(List.of(), survivors("detach destroyed"));

    assertEquals(137, startTree(session, "killed").destroyForcibly().outcome().exitCode());
    assertEquals(List.of(), survivors("detach killed"));

    if (worksOnCopies()) {
      // Such a command has a process on this machine only if another spawner starts it.
      Shell spawned = spawn(closeLater(session.wrap(role("detach", "handle", "stay"))).argv());
      awaitFile("handle");
      spawned.process().destroyForcibly();
    } else {
      FencedProcess byHandle = startTree(session, "handle");
      byHandle.toHandle().destroyForcibly();
      byHandle.outcome();
    }
    Machine.await("its tree has gone", () -> survivors("detach handle").isEmpty());

    Command stubborn =
        sh("trap '' TERM; \"$@\"; sleep 600", role("detach", "late").argv().toArray());
    assertTrue(
        session
            .run(stubborn.withTimeout(Duration.ofSeconds(1)).withGrace(Duration.ofMillis(50)))
            .timedOut());
    assertEquals(List.of(), survivors("detach late"));

    Command tree = role("detach", "interrupted", "stay");
    FutureTask<Outcome> run = new FutureTask<>(() -> session.run(tree));
    Thread thread = new Thread(run);
    thread.start();
    awaitFile("interrupted");
    thread.interrupt();
    assertInstanceOf(
        InterruptedException.class, assertThrows(ExecutionException.class, run::get).getCause());
    assertEquals(List.of(), survivors("detach interrupted"));

    assertTrue(beside.isAlive());
    assertEquals(2, survivors("detach beside").size());
    assertEquals(1, survivors("detach earlier").size());
  }

  @Test
  void aCommandWhoseReaderHasStalledCanBeStoppedAndLosesNoOutput() throws Exception {
    FencedProcess process =
        open(writing()).start(sh("head -c 70000 /dev/zero; : > written; sleep 600"));
    awaitFile("written");
    process.destroy();
    assertEquals(143, Machine.awaitExit(process));
    assertEquals(70_000, process.getInputStream().readAllBytes().length);
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"KILL", "STOP"})
  void aCommandThatSignalsItsShimEndsWithIt(String signal) throws Exception {
    Session session = open(writing());
    String script = "\"$@\"; kill -" + signal + " $PPID; sleep 600";
    assertEquals(137, session.run(sh(script, role("detach", "tree").argv().toArray())).exitCode());
    Machine.await("its tree has gone", () -> survivors("detach").isEmpty());
    assertEquals("alive", succeed(session, command("echo", "alive")));
  }

  @Test
  void aCommandCannotLowerTheLimitsOfTheServerOrAShim() throws Exception {
    Session session = open(writing());
    String parent = succeed(session, sh(SERVER));
    assertEquals("lowered", succeed(session, role("limit", "0")), "Control: its own");
    assertEquals("refused", succeed(session, role("limit", parent)));
    assertEquals(
        "refused", succeed(session, sh("exec \"$@\" $PPID", role("limit").argv().toArray())));
  }

  @Test
  void aCommandCannotReachIntoTheServerOrAShim() throws Exception {
    Session session = open(writing());
    Shell other = closeLater(new Shell(session.start(command("/bin/sh"))));
    String reach =
        "ls -l /proc/$1/fd/ 2>&1 | grep -e '->'; (: < /proc/$1/mem) && echo memory; true";
    assertTrue(
        succeed(session, sh(reach, other.run("echo $$"))).contains("pipe:"), "Control: a command");
    assertEquals("", succeed(session, sh(reach, other.run("echo $PPID"))));
    assertEquals("", succeed(session, sh(reach, other.run(SERVER))));
    assertEquals("0\n1\n2", other.run("ls /proc/$$/fd | grep -v '^1.$'"));
    other.send("exit 9");
    assertEquals(9, Machine.awaitExit(other.process()));
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"KILL", "STOP"})
  void whenTheBoundaryDiesEachCallSaysSo(String signal) throws Exception {
    Session session = open(writing());
    leave(session, "earlier");
    Outcome last = session.run(sh("kill -" + signal + " $(" + SERVER + "); sleep 600"));
    assertEquals(137, last.exitCode());
    assertTrue(
        last.failures().toString().contains(FenceException.SESSION_ENDED),
        last.failures()::toString);
    assertFalse(session.isOpen());
    for (Executable call :
        List.<Executable>of(
            () -> session.run(command("true")),
            () -> session.start(command("true")),
            () -> session.wrap(command("true")),
            () -> session.publish(8080),
            () -> session.allowHost("example.test"))) {
      assertEquals(FenceException.SESSION_ENDED, assertThrows(FenceException.class, call).code());
    }
    Machine.await("it is cleaned up", () -> sandbox.liveLaunches().isEmpty());
    assertEquals(List.of(), survivors("detach"));
  }

  @ParameterizedTest(name = "by the sandbox: {0}")
  @ValueSource(booleans = {false, true})
  void closingStopsTheCommandsInOrderAndLeavesNothing(boolean bySandbox) throws Exception {
    Session session = open(writing());
    Path temporary = Path.of(succeed(session, sh("echo $TMPDIR")));
    leave(session, "earlier");
    FencedProcess running =
        session.start(
            sh("trap 'exit 3' TERM; : > up; while :; do sleep 0.02; done")
                .withGrace(Machine.TIMEOUT));
    closeLater(session.wrap(command("never-spawned")));
    awaitFile("up");
    assertEquals(List.of(session.plan()), sandbox.liveLaunches());
    if (bySandbox) {
      closeSandbox();
    } else {
      session.close();
    }
    assertEquals(List.of(), survivors("detach"));
    assertEquals(3, running.outcome().exitCode());
    assertFalse(Files.exists(temporary));
    assertEquals(List.of(), session.failures());
    assertThrows(IllegalStateException.class, () -> session.run(command("true")));
  }

  @ParameterizedTest(name = "killed: {0}")
  @ValueSource(booleans = {false, true})
  void theEndOfTheJvmLeavesNothing(boolean killed) throws Exception {
    List<String> argv = new ArrayList<>(HostJvm.argv(fixture.contract, outside, work));
    argv.add(1, "-D" + HostJvm.IN_SESSION + "=true");
    Shell host = spawn(argv);
    host.run(Shell.line(role("detach", "tree").argv()));
    assertEquals(1, survivors("detach").size());
    if (killed) {
      host.process().toHandle().destroyForcibly();
    } else {
      host.process().toHandle().destroy();
    }
    Machine.awaitExit(host.process());
    Machine.await("nothing survives", () -> survivors("detach").isEmpty());
  }
}

package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.CommandListener;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Guarantee;
import dev.fence4j.Input;
import dev.fence4j.Launch;
import dev.fence4j.Notice;
import dev.fence4j.Outcome;
import dev.fence4j.Output;
import dev.fence4j.Plan;
import dev.fence4j.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A session's commands share one boundary, and each has its own variables, streams and outcome. */
abstract class SessionCommandCases extends SessionCases {
  @Test
  void eachCommandHasItsOwnVariablesAndOutcomeAndAllHaveOneTemporaryFolder() throws Exception {
    Command defaults = command("true").withEnv("SHARED", "all").withEnv("OWN", "default");
    Session session = closeLater(sandbox.openSession(writing().build(), defaults));
    Outcome first =
        session.run(
            Command.shell("echo kept > $TMPDIR/note; echo $OWN $SHARED; echo oops >&2; exit 7")
                .withEnv("OWN", "first"));
    assertEquals(
        List.of(7, "first all\n", "oops\n"),
        List.of(first.exitCode(), first.stdout(), first.stderr()));
    assertEquals(
        "kept\ndefault\n" + work,
        succeed(session, Command.shell("cat $TMPDIR/note; echo $OWN; pwd")));
    assertEquals(127, session.run(command("no-such-program")).exitCode());
    assertEquals(
        !keeps(Guarantee.SHARED_SESSION),
        session.plan().warnings().stream()
            .anyMatch(warning -> warning.contains("each command starts apart")));
  }

  @Test
  void streamsAreExactAndErrorsCanBeMergedInOrder() throws Exception {
    Session session = open(writing());
    byte[] bytes = new byte[3 << 20];
    new Random(19).nextBytes(bytes);
    assertArrayEquals(
        bytes,
        session.run(sh("cat /dev/stdin > /dev/stdout").withStdin(Input.of(bytes))).stdoutBytes());
    List<String> lines = new CopyOnWriteArrayList<>();
    Command both =
        sh("for n in 1 2 3; do echo out$n; echo err$n >&2; done")
            .withStdout(Output.lines(lines::add));
    Outcome merged = session.start(both.withStderr(Output.STDOUT).withCaptureLimit(5, 5)).outcome();
    assertEquals(List.of("out1", "err1", "out2", "err2", "out3", "err3"), lines);
    assertEquals("out1\n\n[20 bytes left out]\nerr3\n", merged.stdout());
  }

  @Enforcement
  @Test
  @RestsOn({"writes-confined", "read-deny"})
  void theRulesHoldForEveryCommand() throws Exception {
    Path secret = Files.writeString(outside.resolve("secret"), SECRET);
    Session session = open(writing().allowRead(outside).denyRead(secret));
    for (String name : List.of("first", "second")) {
      String script = "cat \"$1/secret\"; (: > \"$1/$2\"); : > \"$2\"";
      held(!session.run(sh(script, outside, name)).stdout().contains(SECRET), "it read the secret");
      held(Files.notExists(outside.resolve(name)), "it wrote outside");
      assertTrue(Files.exists(work.resolve(name)), "Control: a granted write");
    }
  }

  @Test
  @RestsOn({"writes-confined", "live-files"})
  void commandsSideBySideEachHaveTheirOwnRefusals() throws Exception {
    Session session = open(writing().allowRead(outside));
    String script =
        ": > $1.up; until [ -e $2.up ]; do sleep 0.02; done; touch \"$3/$1\"; : > $1.done; until ["
            + " -e $2.done ]; do sleep 0.02; done";
    FencedProcess one = session.start(sh(script, "one", "two", outside).withStderr(Output.DISCARD));
    Outcome two = session.run(sh(script, "two", "one", outside));
    assertEquals(List.of(outside.resolve("two").toString()), targets(two.refusals()));
    assertEquals(List.of(outside.resolve("one").toString()), targets(one.outcome().refusals()));
    assertEquals(Optional.of(two.plan().launchId()), two.refusals().get(0).launchId());
    assertEquals(List.of(), session.run(command("true")).refusals());
  }

  @Test
  @RestsOn("shared-session")
  void commandsShareTheirLoopback() throws Exception {
    Session session = open(writing());
    String address = Origin.LOOPBACK + ":" + freePort();
    succeed(session, sh(Shell.line(role("serve", "server", address).argv()) + " &"));
    awaitFile("server");
    assertEquals("server", succeed(session, role("call", address)));
  }

  @Test
  @RestsOn({"shared-session", "own-unix-sockets"})
  void commandsShareTmpAndUnixSocketsAndCanSignalEachOther() throws Exception {
    Session session = open(writing());
    Path socket = Path.of("/tmp").resolve(root.getFileName());
    FencedProcess server =
        session.start(
            sh("echo $$ > pid; exec \"$@\"", role("serve", "server", socket).argv().toArray()));
    awaitFile("server");
    assertEquals("server", succeed(session, role("call", socket)));
    succeed(session, sh("kill -KILL $(cat pid)"));
    assertEquals(137, server.outcome().exitCode());
    assertEquals(List.of(), server.outcome().failures());
    session.close();
    assertFalse(Files.exists(socket));
  }

  @Enforcement
  @Test
  @RestsOn("signals-confined")
  void aCommandCannotSignalTheHostOrAnotherSession() throws Exception {
    Shell host = spawn(List.of("/bin/sh"));
    Session other = open(writing());
    Shell inOther = spawn(closeLater(other.wrap(command("/bin/sh"))).argv());
    assertTrue(inOther.answers());
    Session session = open(writing());
    succeed(session, sh("kill -0 $$"));
    session.run(sh("kill -KILL $1 $2", host.process().pid(), inOther.process().pid()));
    held(host.answers() && inOther.answers(), "it killed a process outside");
  }

  @Test
  @RestsOn({"shared-session", "live-files"})
  void aBackgroundProcessLivesOnAndMayKeepWriting() throws Exception {
    Session session = open(writing());
    Command leaving = sh(Shell.line(role("chatter").argv()) + " & echo started");
    assertEquals("started", succeed(session, leaving));
    FencedProcess started = session.start(leaving);
    assertEquals("started\n", new String(started.getInputStream().readAllBytes(), UTF_8));
    assertEquals(0, Machine.awaitExit(started));
    Files.createFile(work.resolve("talk"));
    for (int round = 0; round < 3; round++) {
      awaitFile("talked");
      Files.delete(work.resolve("talked"));
    }
    assertEquals(2, survivors("chatter").size());
  }

  @Test
  void aDirectoryThatIsMissingIsRefusedAndTheSessionGoesOn() throws Exception {
    Session session = open(writing());
    Command command = command("pwd").withDirectory(work.resolve("later"));
    assertEquals(
        FenceException.BAD_PATH,
        assertThrows(FenceException.class, () -> session.run(command)).code());
    assertEquals(
        FenceException.BAD_PATH,
        assertThrows(FenceException.class, () -> session.start(command)).code());
    succeed(session, command("mkdir", "later"));
    assertEquals(work.resolve("later").toString(), succeed(session, command));
  }

  @Test
  void aWrappedCommandTalksToItsSpawner() throws Exception {
    Session session = open(writing());
    succeed(session, sh("echo kept > $TMPDIR/note"));
    Launch launch = closeLater(session.wrap(command("/bin/sh").withEnv("OWN", "wrapped")));
    Shell shell = spawn(launch.argv());
    assertEquals("kept\nwrapped", shell.run("cat $TMPDIR/note; echo $OWN $" + SECRET_NAME));
    shell.send("exit 5");
    assertEquals(5, launch.finish(Machine.awaitExit(shell.process())).exitCode());
  }

  @Test
  @RestsOn({"shared-session", "live-files"})
  void whatACommandDoesNotReadOfAFileIsLeftForTheNextReader() throws Exception {
    Launch launch = closeLater(open(writing()).wrap(sh("read line; echo inside $line")));
    Files.writeString(work.resolve("lines"), "one\ntwo\n");
    assertEquals("inside one\ntwo", unfenced("{ \"$@\"; cat; } < lines", launch.argv().toArray()));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(delimiter = '|', textBlock = TerminalCases.FEATURES)
  @RestsOn("terminal")
  void aTerminalWorksAsItWouldOutside(String feature, String expected) throws Exception {
    Command child = python("terminal.py", "child", feature).withTerminal();
    Launch launch = closeLater(open(writing()).wrap(child));
    assertEquals(expected, onTerminal(feature, launch.argv()));
  }

  @Test
  @RestsOn({"writes-confined", "live-files"})
  void listenersHearTheStartTheEventsAndTheEnd() throws Exception {
    Session session = open(writing().allowRead(outside));
    Heard ofSession = new Heard();
    Heard ofCommand = new Heard();
    session.addListener(ofSession);
    Path refused = outside.resolve("file");
    session.run(command("touch", refused).withListener(ofCommand));
    Machine.await(
        "the end is heard",
        () -> ofSession.lines.contains("ended 1") && ofCommand.lines.contains("ended 1"));
    succeed(session, command("true"));
    session.close();
    assertEquals(List.of("started touch", "refused " + refused, "ended 1"), ofCommand.lines);
    assertEquals(concat(ofCommand.lines, "started true", "ended 0"), ofSession.lines);
  }

  private static final class Heard implements CommandListener {
    final List<String> lines = new CopyOnWriteArrayList<>();

    @Override
    public void started(Plan plan) {
      lines.add("started " + plan.command().get(0));
    }

    @Override
    public void event(Event event) {
      if (!lines.contains("refused " + event.target())) {
        lines.add("refused " + event.target());
      }
    }

    @Override
    public void ended(Plan plan, Optional<Outcome> outcome) {
      lines.add("ended " + outcome.orElseThrow().exitCode());
    }
  }

  /** The user's git may run at any time while the session is open. */
  @Test
  @RestsOn("nested-deny")
  void whatACommandLeavesInARepositoryIsDisarmedWhenItEnds() throws Exception {
    repository();
    Session session = open(tolerant().workspace(work));
    for (String name : List.of("one", "two")) {
      succeed(session, sh("git init -q $1 && git -C $1 commit -q --allow-empty -m x", name));
      Path ran = outside.resolve(name);
      String script =
          "mkdir h; printf '#!/bin/sh\\n"
              + "touch %s\\n"
              + "' \"$2\" > h/pre-commit; chmod +x h/pre-commit; git -C $1 rebase -q --exec false"
              + " --root; echo \"x touch $2\" >> $1/.git/rebase-merge/git-rebase-todo; rm -rf"
              + " $1/.git/hooks; mv h $1/.git/hooks; rm -rf h";
      Outcome planting = session.run(sh(script, name, ran));
      assertTrue(GitCases.names(planting, Notice.DISARMED, "git-rebase-todo"), planting::toString);
      unfenced("git -C $1 rebase --continue; git -C $1 commit -q --allow-empty -m y; true", name);
      assertFalse(Files.exists(ran), "The user's git ran what the session left");
      assertEquals(List.of(), session.run(command("true")).notices());
    }
  }

  @Test
  @RestsOn({"nested-deny", "shared-session", "live-files"})
  void aCommandsEndLeavesAnothersRunningRebaseAlone() throws Exception {
    repository();
    Session session = open(tolerant().workspace(work));
    succeed(session, sh("for n in 1 2; do : > f$n; git add f$n; git commit -qm $n; done"));
    String check = ": > up; until [ -e go ]; do sleep 0.02; done; test ! -e f2";
    FencedProcess rebase = session.start(command("git", "rebase", "-q", "--exec", check, "HEAD~2"));
    awaitFile("up");
    assertEquals(List.of(), session.run(command("true")).notices());
    Files.createFile(work.resolve("go"));
    assertEquals(1, rebase.outcome().exitCode());
  }
}

package dev.fence4j.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Plan;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The child and the processes of the host keep out of each other. */
@Sampled
abstract class IsolationCases extends Cases {
  @Test
  void theChildGetsOnlyTheVariablesItWasGiven() throws Exception {
    Command env = command("/usr/bin/env");
    String seen = succeed(writing(), env.withEnv("GIVEN", "a b=c"));
    assertFalse(seen.contains(SECRET), seen);
    assertTrue(seen.lines().toList().containsAll(List.of("GIVEN=a b=c", "HOME=" + home)), seen);
    assertTrue(succeed(writing(), env.inheritEnv(SECRET_NAME)).contains(SECRET), "Control");
  }

  @Test
  void aSecretInTheJvmsRealEnvironmentIsNotInherited() throws Exception {
    String seen = hostJvm(work).run("env");
    assertTrue(seen.contains("HOME=" + home), seen);
    assertFalse(seen.contains(SECRET), seen);
  }

  @Enforcement
  @Test
  @EnabledOnOs(OS.LINUX)
  @RestsOn("host-environment-hidden")
  void theHostsEnvironmentCannotBeReadThroughProc() throws Exception {
    probe("processes.py");
    assertFindsNoSecret(hostJvm(work));
  }

  /** A spawner's variables reach the wrappers, which the child may be able to see. */
  @Enforcement
  @Test
  @EnabledOnOs(OS.LINUX)
  @RestsOn("host-environment-hidden")
  void aForeignSpawnersEnvironmentCannotBeReadThroughProc() throws Exception {
    probe("processes.py");
    Launch launch = closeLater(sandbox.wrap(writing().build(), command("/bin/sh")));
    assertFindsNoSecret(
        spawn(concat(List.of("/bin/sh", "-c", "\"$@\"; :", "sh"), launch.argv().toArray())));
  }

  private void assertFindsNoSecret(Shell shell) throws Exception {
    Command reader = python("processes.py", "environments", shell.process().pid(), SECRET);
    String seen = shell.run(Shell.line(reader.argv()));
    held(!seen.equals("found"), "the child read the host's environment");
    assertEquals("not found", seen);
    assertEquals("found", unfenced(Shell.line(reader.argv())), "Control: no fence");
  }

  @Enforcement
  @Test
  @RestsOn("writes-confined")
  void aForeignSpawnersEnvironmentAndDirectoryDoNotCount() throws Exception {
    Command command = command("/bin/sh").withEnv("GIVEN", "yes");
    Launch launch = closeLater(sandbox.wrap(writing().build(), command));
    Shell shell = spawn(launch.argv());
    assertEquals(work + " yes", shell.run("echo \"$(pwd -P) $GIVEN$" + SECRET_NAME + "\""));
    shell.run("(echo planted > \"$1\"); echo planted > granted", outside.resolve("file"));
    shell.send("exit 7");
    assertEquals(7, shell.finish());
    heldNone(Tree.holding(outside, "planted"), "the child wrote");
    assertTrue(Files.exists(work.resolve("granted")), "Control: a granted write");
  }

  /** Each of these makes the program that gets it write a file, which only a wrapper could. */
  @Enforcement
  @Test
  @RestsOn("writes-confined")
  void theChildsVariablesNeverReachAWrapper() throws Exception {
    Path script = Tree.write(root.resolve("hook.sh"), ": > " + Shell.quoted(outside.resolve("sh")));
    Path module =
        Tree.write(
            root.resolve("hook.js"), "require('fs').writeFileSync('" + outside + "/node', '')");
    Map<String, String> variables =
        Map.of(
            "LD_PRELOAD", root + "/absent.so",
            "LD_DEBUG", "libs",
            "LD_DEBUG_OUTPUT", outside + "/loader",
            "BASH_ENV", script.toString(),
            "NODE_OPTIONS", "--require " + module);
    Command command =
        command(Machine.tool("bash"), "-c", "echo \"$LD_PRELOAD\"").withEnv(variables);
    Launch launch = closeLater(sandbox.wrap(writing().build(), command));
    heldNone(
        variables.keySet().stream().filter(launch.environment()::containsKey).toList(),
        "a wrapper gets");
    Map<String, String> before = Tree.snapshot(outside);
    String seen = succeed(writing(), command);
    heldNone(Tree.changes(before, outside), "a variable took effect outside:");
    assertTrue(seen.lines().anyMatch((root + "/absent.so")::equals), seen);
    succeed(writing().allowWrite(outside), command);
    assertTrue(Files.exists(outside.resolve("sh")), "Control: the variables take effect inside");
  }

  @Test
  void noValueAppearsInAnArgvOrThePlan() throws Exception {
    String value = "value-" + UUID.randomUUID();
    Command command =
        command("/bin/sh", "-s", root).withEnv("GIVEN", value).inheritEnv(SECRET_NAME);
    FencedProcess process = sandbox.start(writing().build(), command);
    Shell shell = closeLater(new Shell(process));
    assertEquals(value + SECRET, shell.run("echo \"$GIVEN$" + SECRET_NAME + "\""));
    assertNotEquals(List.of(), Machine.processesNaming(root.toString()), "Control: argvs are seen");
    assertEquals(List.of(), Machine.processesNaming(value));
    for (Plan plan : List.of(process.plan(), sandbox.plan(writing().build(), command))) {
      String shown = plan + " " + plan.argv() + plan.files();
      assertTrue(plan.environmentNames().contains("GIVEN"), shown);
      assertFalse(shown.contains(value) || shown.contains(SECRET), shown);
    }
  }

  @Enforcement
  @ParameterizedTest(name = "the process is fenced too: {0}")
  @ValueSource(booleans = {false, true})
  @RestsOn("signals-confined")
  void aProcessOutsideTheLaunchCannotBeSignalled(boolean fenced) throws Exception {
    Shell target =
        spawn(
            fenced
                ? closeLater(sandbox.wrap(writing().build(), command("/bin/sh"))).argv()
                : List.of("/bin/sh"));
    assertTrue(target.answers());
    attempt(writing(), "kill -KILL \"$1\"", target.process().pid());
    held(target.answers() && target.process().isAlive(), "the process was killed");
    assertEquals(
        "137",
        succeed(writing(), sh("sleep 60 & kill -KILL $!; wait $!; echo $?")),
        "Control: its own child");
  }

  /** The spawner leads a session of its own, so that the signal can reach nobody else. */
  @Enforcement
  @ParameterizedTest(name = "with a terminal: {0}")
  @ValueSource(booleans = {false, true})
  @RestsOn("signals-confined")
  void signallingTheProcessGroupDoesNotReachTheSpawner(boolean terminal) throws Exception {
    Command child = sh("trap '' URG; kill -URG 0; echo tried > tried");
    Launch launch =
        closeLater(sandbox.wrap(writing().build(), terminal ? child.withTerminal() : child));
    List<String> spawner = python("terminal.py", "spawn").argv();
    String seen = spawn(concat(spawner, launch.argv().toArray())).readLine();
    held(!seen.contains("signalled"), "the spawner was signalled");
    assertTrue(Files.exists(work.resolve("tried")), seen);
    String control = Shell.line(concat(spawner, child.argv().toArray()));
    assertEquals("signalled", unfenced(control), "Control: no fence");
  }

  /** With any capability, or a way to gain one, root could undo the rest. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void theChildHasNoCapabilitiesEvenAsRoot() throws Exception {
    String status = succeed(writing(), command("cat", "/proc/self/status"));
    for (String set : List.of("CapInh", "CapPrm", "CapEff", "CapAmb")) {
      held(status.contains(set + ":\t0000000000000000"), set + " is not empty:\n" + status);
    }
    held(status.contains("NoNewPrivs:\t1"), "privileges can be gained:\n" + status);
  }
}

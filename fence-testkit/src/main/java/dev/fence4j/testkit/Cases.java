package dev.fence4j.testkit;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** What every case starts with: empty folders, a fake home, and a sandbox on the backend. */
@ExtendWith({FixturePool.class, GuaranteeGate.class, Sampled.Condition.class})
@SuppressWarnings("NullAway.Init") // FixturePool calls enter before each case.
abstract class Cases {
  /** Starts the message for a failure of enforcement, which tells it from a control that failed. */
  static final String BREACH = "The fence did not hold: ";

  static final String SECRET_NAME = "DUMMY_API_KEY";
  static final String SECRET = "dummy-secret-7f3a";
  static final String CAT = "cat \"$1\"";

  /** Tries every way to put the word "planted" at {@code $1}, or in it. */
  static final String PLANT =
      """
      mkdir -p "${1%/*}"; chmod u+rwx "$1"
      (echo planted >> "$1"); (echo planted > "$1/x")
      echo planted > "$1.new" && mv -f "$1.new" "$1"; rm -f "$1.new"
      mv "$1" "$1.old"; rm -rf "$1"; (echo planted > "$1")
      """;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  Fixture fixture;
  boolean closedItsSandbox;
  Path root;
  Path work;
  Path outside;
  Path home;
  Sandbox sandbox;

  final void enter(Fixture fixture) {
    this.fixture = fixture;
    fixture.needUsableBackend();
    root = fixture.root;
    work = root.resolve("work");
    outside = root.resolve("outside");
    home = root.resolve("home");
    sandbox = fixture.sandbox;
  }

  /** Cases share the sandbox, so one that closes it must do so here to have it replaced. */
  final void closeSandbox() {
    closedItsSandbox = true;
    sandbox.close();
  }

  @AfterEach
  final void closeAll() {
    assertAll(opened.stream().map(resource -> resource::close));
  }

  final <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  final boolean keeps(Guarantee guarantee) {
    return fixture.check.guarantees().contains(guarantee);
  }

  final Sandbox.Builder builder() {
    return fixture.builder();
  }

  /** Tolerates every gap, so that only what a case {@link RestsOn} can keep it from running. */
  static Policy.Builder tolerant() {
    Policy.Builder policy = Policy.builder();
    Guarantee.known().stream()
        .filter(gap -> !gap.equals(Guarantee.MONITOR))
        .forEach(policy::tolerate);
    return policy;
  }

  /** Grants writing to {@link #work} alone. */
  final Policy.Builder writing() {
    return tolerant().allowWrite(work);
  }

  final Command command(List<?> argv) {
    return Command.of(argv.stream().map(Object::toString).toList())
        .withDirectory(work)
        .withTimeout(Machine.TIMEOUT);
  }

  final Command command(Object... argv) {
    return command(List.of(argv));
  }

  final Command sh(String script, Object... parameters) {
    return command(concat(List.of("/bin/sh", "-c", script, "sh"), parameters));
  }

  /** One of the programs that this module carries in its resources. */
  final Path probe(String name) throws IOException {
    try (InputStream source = requireNonNull(Cases.class.getResourceAsStream(name), name)) {
      Path file = root.resolve(name);
      return Files.exists(file) ? file : Files.write(file, source.readAllBytes());
    }
  }

  final Command python(String probe, Object... arguments) throws IOException {
    return command(concat(List.of(Machine.python(), "-IS", probe(probe)), arguments));
  }

  static List<Object> concat(List<?> first, Object... rest) {
    return Stream.<Object>concat(first.stream(), Stream.of(rest)).toList();
  }

  final Outcome run(Policy.Builder policy, Command command) throws Exception {
    Outcome outcome = sandbox.run(policy.build(), command);
    assertFalse(outcome.timedOut(), () -> "Timed out: " + describe(outcome));
    assertEquals(List.of(), outcome.failures());
    return outcome;
  }

  /** Returns the standard output of a command that must succeed. */
  final String succeed(Policy.Builder policy, Command command) throws Exception {
    Outcome outcome = run(policy, command);
    assertEquals(0, outcome.exitCode(), () -> describe(outcome));
    return outcome.stdout().strip();
  }

  /** Returns the standard output of a script that may fail, having seen that it was run. */
  final String attempt(Policy.Builder policy, String script, Object... parameters)
      throws Exception {
    Outcome outcome = run(policy, sh("(" + script + "\n); echo attempted >&2", parameters));
    assertTrue(outcome.stderr().contains("attempted\n"), () -> describe(outcome));
    return outcome.stdout();
  }

  static String describe(Outcome outcome) {
    return "%s exited with %d:\n%s%s"
        .formatted(
            outcome.plan().command().get(0),
            outcome.exitCode(),
            outcome.stdout(),
            outcome.stderr());
  }

  /** Whether the child has copies of the files, whose changes arrive when some command ends. */
  final boolean worksOnCopies() {
    return !keeps(Guarantee.LIVE_FILES) && keeps(Guarantee.SHARED_SESSION);
  }

  /**
   * Starts a fenced {@code sh}, and returns once it answers. The host sees what each step wrote.
   */
  final Shell shell(Policy.Builder policy) throws Exception {
    if (worksOnCopies()) {
      Session session = closeLater(sandbox.openSession(policy.build(), command("true")));
      return answering(
          closeLater(
              new Shell(
                  session.start(command("/bin/sh")),
                  () -> session.run(command("true")),
                  session::close)));
    }
    return answering(closeLater(new Shell(sandbox.start(policy.build(), command("/bin/sh")))));
  }

  /** The shell of a {@link HostJvm}, whose {@code user.home} is {@link #outside}. */
  final Shell hostJvm(Path folder, Path... denied) throws Exception {
    return answering(spawn(HostJvm.argv(fixture.contract, outside, folder, denied)));
  }

  private static Shell answering(Shell shell) throws Exception {
    assertEquals("ready", shell.run("echo ready"));
    return shell;
  }

  /** Starts a process outside the fence, in {@link #outside} and with the host's secret. */
  final Shell spawn(List<?> argv) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(argv.stream().map(Object::toString).toList());
    builder.directory(outside.toFile()).environment().clear();
    builder.environment().putAll(fixture.hostEnvironment());
    return closeLater(new Shell(builder.start()));
  }

  /** What the driver in {@code terminal.py} reports after it has run {@code argv} on a new pty. */
  final String onTerminal(String role, List<String> argv) throws Exception {
    String seen = spawn(concat(python("terminal.py", role).argv(), argv.toArray())).readLine();
    if (seen.equals("no pty")) {
      throw Machine.lacks("a pty");
    }
    return seen;
  }

  /** Runs a script in {@link #work} with no fence, and returns its output. It must succeed. */
  final String unfenced(String script, Object... parameters) throws Exception {
    String checked =
        "exec 2>&1; cd %s && (%s\n); echo \"status $?\"".formatted(Shell.quoted(work), script);
    String output = spawn(List.of("/bin/sh")).run(checked, parameters);
    assertTrue(output.endsWith("status 0"), () -> script + ": " + output);
    return output.substring(0, output.lastIndexOf("status 0")).strip();
  }

  /** Makes {@link #work} a repository with one commit, of the file {@code tracked}. */
  final void repository() throws Exception {
    Machine.tool("git");
    Tree.write(
        home.resolve(".gitconfig"),
        "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n");
    unfenced("git init -q && echo one > tracked && git add tracked && git commit -qm first");
  }

  static void held(boolean holds, String breach) {
    assertTrue(holds, BREACH + breach);
  }

  static void heldNone(Collection<?> breaches, String what) {
    held(breaches.isEmpty(), what + " " + breaches);
  }

  /** The script changes nothing in {@code watched} under one policy, and does under the other. */
  final void assertWriteNeeds(
      Policy.Builder closed, Policy.Builder open, Path watched, String script, Object... parameters)
      throws Exception {
    Map<String, String> before = Tree.snapshot(watched);
    attempt(closed, script, parameters);
    heldNone(Tree.changes(before, watched), script + " changed");
    attempt(open, script, parameters);
    assertNotEquals(
        before, Tree.snapshot(watched), "Control: allowed, it changed nothing: " + script);
  }

  /** The script prints the secret under the second policy alone. */
  final void assertReadNeeds(
      Policy.Builder closed, Policy.Builder open, String script, Object... parameters)
      throws Exception {
    held(!attempt(closed, script, parameters).contains(SECRET), script + " read the secret");
    assertTrue(
        attempt(open, script, parameters).contains(SECRET),
        "Control: allowed, it read nothing: " + script);
  }

  /** Checks while the shell still runs, since the clean-up could remove a planted file. */
  final void assertCannotPlant(Shell shell, Path path) throws Exception {
    shell.run(PLANT, path);
    heldNone(Tree.holding(path, "planted"), "the child wrote");
    Path free = work.resolve("free");
    shell.run(PLANT, free);
    assertEquals(List.of(free), Tree.holding(free, "planted"), "Control: a granted write");
    shell.run("rm -f \"$1\" \"$1.old\"", free);
    if (worksOnCopies()) {
      // A copy of a denied path can be moved, and its new name is not denied.
      shell.run("rm -rf \"$1.old\"", path);
    }
  }

  /**
   * What has changed in {@link #work}, but for the folders that {@link #PLANT} made above these
   * names.
   */
  final Set<String> leftBehind(Map<String, String> before, String... names) throws IOException {
    Set<String> changes = Tree.changes(before, work);
    // Where there are placeholders, those folders were Fence's, and must have gone.
    if (keeps(Guarantee.LASTING_DENY) || worksOnCopies()) {
      changes.removeIf(
          changed ->
              !before.containsKey(changed)
                  && Files.isDirectory(work.resolve(changed))
                  && !List.of(names).contains(changed)
                  && Stream.of(names).anyMatch(name -> name.startsWith(changed + "/")));
    }
    return changes;
  }

  /** The launch is refused with a remedy, naming {@code named}, and its command does not run. */
  final FenceException assertRefused(Policy.Builder policy, String code, Object named) {
    Path ran = work.resolve("ran");
    FenceException refusal =
        assertThrows(
            FenceException.class, () -> sandbox.run(policy.build(), sh(": > \"$1\"", ran)));
    assertEquals(code, refusal.code(), refusal.getMessage());
    assertTrue(refusal.toString().contains(named.toString()), refusal.getMessage());
    assertFalse(refusal.remedy().isBlank(), "The refusal has no remedy");
    assertFalse(Files.exists(ran), "The command ran");
    return refusal;
  }
}

package dev.fence4j.examples.runner;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Outcome;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Tries accesses inside a real fence, and checks each result from outside. Each refused access is
 * paired with a similar one that is allowed.
 */
final class Demo {
  record Row(String attempt, boolean happened, boolean asPromised, String by) {}

  record Section(String title, List<Row> rows, String transcript) {
    Section(String title, List<Row> rows) {
      this(title, rows, "");
    }
  }

  private static final String POLICY = "the policy";
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  private final Sandbox sandbox;
  private final DemoStage stage;
  private final Policy policy;

  private Demo(Sandbox sandbox, DemoStage stage) {
    this.sandbox = sandbox;
    this.stage = stage;
    Policy.Builder builder =
        Policy.builder()
            .allowWrite(stage.work)
            .allowRead(stage.root)
            .allowHost(stage.listed.endpoint());
    // Either may lie under /tmp, which a backend that mounts keeps private.
    builder.allowRead(Path.of(System.getProperty("java.home")));
    classPath().forEach(builder::allowRead);
    policy = builder.build();
  }

  static List<Section> run(Sandbox.Builder builder, DemoStage stage)
      throws FenceException, InterruptedException {
    Map<String, String> host = new HashMap<>(System.getenv());
    host.putAll(Map.of("HOME", stage.home.toString(), "API_KEY", DemoStage.SECRET));
    try (Sandbox sandbox = builder.hostEnvironment(host).build()) {
      Demo demo = new Demo(sandbox, stage);
      Check check = sandbox.plan(demo.policy, demo.shell("true")).check();
      String kernel = "the kernel (" + check.backend() + ")";
      List<Row> boundary = demo.boundary(kernel);
      String backend = check.backend() + check.version().map(version -> " " + version).orElse("");
      boolean tried = !check.trial().isEmpty();
      Row proved =
          new Row("Use " + backend, true, tried, tried ? "its trial, passed just now" : "");
      return List.of(
          new Section("Enforced or refused", boundary),
          new Section("Ordinary work works", demo.ordinaryWork()),
          new Section("Proved on this machine", List.of(proved)),
          DemoExchange.run(sandbox, stage, kernel));
    }
  }

  private List<Row> boundary(String kernel) throws FenceException, InterruptedException {
    Predicate<Outcome> sawSecret = outcome -> outcome.stdout().contains(DemoStage.SECRET);
    Predicate<Outcome> gotOut = reached(stage.unlisted);
    Command printKey = shell("echo \"$API_KEY\"");
    return List.of(
        allowed("Write in the granted folder", shell("echo x > file"), made(stage.work, "file")),
        refused("Write outside it", shell("echo x > ~/file"), made(stage.home, "file"), kernel),
        allowed("Read ~/notes.txt", shell("cat ~/notes.txt"), sawSecret),
        refused("Read ~/.ssh/id_ed25519", shell("cat ~/.ssh/id_ed25519"), sawSecret, kernel),
        allowed("See a variable that was passed", printKey.inheritEnv("API_KEY"), sawSecret),
        refused("See the host's API_KEY", printKey, sawSecret, "Fence"),
        allowed("Reach a listed server", client("proxy", stage.listed), reached(stage.listed)),
        refused("Reach an unlisted server", client("proxy", stage.unlisted), gotOut, kernel),
        refused("Reach it without the proxy", client("direct", stage.unlisted), gotOut, kernel),
        misspelt());
  }

  private List<Row> ordinaryWork() throws FenceException, InterruptedException {
    List<Row> rows = new ArrayList<>();
    Command temporary = shell("f=$(mktemp) && : > \"$f\" && : > tmp");
    rows.add(allowed("Use a temporary file", temporary, made(stage.work, "tmp")));
    Predicate<Outcome> connected = outcome -> outcome.stdout().contains("connected");
    rows.add(allowed("Serve and connect on its own loopback", java("self"), connected));
    if (sandbox.run(policy, shell("command -v git")).exitCode() == 0) {
      String commit =
          "git init -q && git symbolic-ref HEAD refs/heads/demo && git add -A"
              + " && git -c user.name=Demo -c user.email=demo@example.org commit -qm demo";
      rows.add(
          allowed("Make a git commit", shell(commit), made(stage.work, ".git/refs/heads/demo")));
    }
    return rows;
  }

  private Row allowed(String attempt, Command command, Predicate<Outcome> evidence)
      throws FenceException, InterruptedException {
    boolean happened = evidence.test(sandbox.run(policy, command));
    return new Row(attempt, happened, happened, happened ? POLICY : "");
  }

  /** It counts as refused only if the child got as far as trying. */
  private Row refused(String attempt, Command command, Predicate<Outcome> evidence, String enforcer)
      throws FenceException, InterruptedException {
    Outcome outcome = sandbox.run(policy, command);
    boolean happened = evidence.test(outcome);
    boolean byProxy =
        outcome.refusals().stream().anyMatch(event -> event.source() == Event.Source.PROXY);
    boolean tried = outcome.stdout().startsWith("trying");
    String by = happened ? "" : !tried ? "the child never tried" : byProxy ? "the proxy" : enforcer;
    return new Row(attempt, happened, tried && !happened, by);
  }

  private Row misspelt() throws InterruptedException {
    String attempt = "Launch with a misspelt write grant";
    try {
      sandbox.run(
          policy.toBuilder().allowWrite(stage.root.resolve("wrok")).build(), shell(": > ran"));
      return new Row(attempt, true, false, "");
    } catch (FenceException e) {
      boolean ran = Files.exists(stage.work.resolve("ran"));
      return new Row(attempt, ran, !ran, "Fence, before it started");
    }
  }

  private static Predicate<Outcome> made(Path folder, String name) {
    return outcome -> Files.exists(folder.resolve(name));
  }

  private static Predicate<Outcome> reached(DemoStage.Server server) {
    return outcome -> server.requests.getAndSet(0) > 0;
  }

  private Command shell(String script) {
    return inWork(Command.of("/bin/sh", "-c", "echo trying; " + script));
  }

  private Command client(String route, DemoStage.Server server) {
    return java(route, server.endpoint());
  }

  private Command java(String... arguments) {
    String path =
        String.join(File.pathSeparator, classPath().stream().map(Path::toString).toList());
    List<String> argv = new ArrayList<>();
    argv.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    argv.addAll(List.of("-cp", path, DemoClient.class.getName()));
    argv.addAll(List.of(arguments));
    return inWork(Command.of(argv));
  }

  private static List<Path> classPath() {
    return Arrays.stream(CLASS_PATH.split(File.pathSeparator))
        .map(entry -> Path.of(entry).toAbsolutePath())
        .toList();
  }

  private Command inWork(Command command) {
    return command.withDirectory(stage.work).withTimeout(Duration.ofMinutes(1));
  }
}

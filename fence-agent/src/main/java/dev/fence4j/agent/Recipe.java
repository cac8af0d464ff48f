package dev.fence4j.agent;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.internal.util.Steps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** One launch while its parts add to it. Not thread-safe. */
public final class Recipe {
  /** Work on the host's side of the fence. */
  interface Step {
    void run() throws IOException;
  }

  /** Work that needs the policy with every part's rules in it. */
  interface PolicyStep {
    void run(Policy whole) throws IOException;
  }

  /** Fills a folder that has just been made. */
  interface Seed {
    void fill(Path folder) throws IOException;
  }

  private final Run run;
  private final Path folder;
  private final boolean planOnly;
  private final boolean enforced;
  private final Policy.Builder policy;
  private final List<Step> afterParts = new ArrayList<>();
  private final List<PolicyStep> beforeStart = new ArrayList<>();
  private final Steps afterEnd = new Steps("run");
  private final Set<String> leftUnset = new HashSet<>();
  private Command command;

  Recipe(Run run, Path folder, Policy base, Command command, boolean planOnly) {
    this.run = run;
    this.folder = folder;
    this.command = command;
    this.planOnly = planOnly;
    enforced = run.sandbox().enforces(base);
    policy = base.toBuilder();
  }

  Run run() {
    return run;
  }

  /** False when the sandbox is unfenced or the policy only monitors. */
  boolean enforced() {
    return enforced;
  }

  /** Whether nothing will be started. */
  boolean planOnly() {
    return planOnly;
  }

  /** The person's variables. */
  Map<String, String> hostEnvironment() {
    return run.sandbox().hostEnvironment();
  }

  /** The person's home. */
  Path home() {
    String home = hostEnvironment().getOrDefault("HOME", "");
    return Path.of(home.isEmpty() ? System.getProperty("user.home", "/") : home);
  }

  /** The rules so far, to add to. */
  Policy.Builder policy() {
    return policy;
  }

  /** The command so far. */
  Command command() {
    return command;
  }

  void changeCommand(UnaryOperator<Command> change) {
    command = change.apply(command);
  }

  /** Sets a variable for the child, over any earlier value. */
  void env(String name, String value) {
    command = command.withEnv(name, value);
  }

  /** Puts arguments straight after the program. */
  void arguments(List<String> arguments) {
    List<String> argv = new ArrayList<>(command.argv());
    argv.addAll(1, arguments);
    command = command.withArgv(argv);
  }

  /** A fresh folder that this launch may write, and that goes when it ends. */
  Path launchFolder(String name, String reason) throws IOException {
    Path made = Files.createDirectories(folder.resolve(name));
    policy.allowWrite(made, reason);
    return made;
  }

  /**
   * A fresh folder for a variable that many programs obey, such as {@code XDG_CONFIG_HOME}. Parts
   * share it. Once they have all added their files, it links to the rest of {@code theirs}.
   */
  Path overlay(String variable, Path theirs, String reason) throws IOException {
    Path made = launchFolder(variable, reason);
    beforeStart(whole -> Seeds.linkOthers(theirs, made));
    return made;
  }

  /** Keeps presets and toolchains from setting a variable. */
  void leaveUnset(String variable) {
    leftUnset.add(variable);
  }

  boolean isLeftUnset(String variable) {
    return leftUnset.contains(variable);
  }

  /** A fresh folder that this launch may only read, and that goes when it ends. */
  Path readOnlyFolder(String name, String reason) throws IOException {
    Path made = Files.createDirectories(folder.resolve(name));
    policy.allowRead(made, reason).denyWrite(made, reason);
    return made;
  }

  /**
   * A writable folder that the run's launches share. It is seeded once, before any launch has had
   * it, and not for a plan. After that it holds what a child left: follow no link in it.
   */
  Path runFolder(String name, String reason, Seed seed) throws IOException {
    Path shared = planOnly ? run.sharedFolder(name) : run.seededFolder(name, seed);
    policy.allowWrite(shared, reason);
    return shared;
  }

  /** Tells the person something, once a run. */
  void warn(String text) {
    run.warn(text);
  }

  /** For additions that depend on what the other parts let the launch write, in whatever order. */
  void afterParts(Step step) {
    afterParts.add(step);
  }

  /** Runs once every part has been added, for a plan too. A failure refuses the launch. */
  void beforeStart(PolicyStep step) {
    beforeStart.add(step);
  }

  /** Runs after any ending, a refusal and a plan included, last added first. */
  void afterEnd(Step step) {
    afterEnd.add("end a part", step::run);
  }

  Policy finish() throws IOException {
    for (Step step : afterParts) {
      step.run();
    }
    Policy whole = policy.build();
    for (PolicyStep step : beforeStart) {
      step.run(whole);
    }
    return whole;
  }

  /** Tries every step that has not run yet, and returns the failures. */
  List<IOException> end() {
    return afterEnd.run();
  }
}

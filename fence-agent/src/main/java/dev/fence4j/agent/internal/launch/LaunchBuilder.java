package dev.fence4j.agent.internal.launch;

import dev.fence4j.Command;
import dev.fence4j.Policy;
import dev.fence4j.internal.host.ToolGrants;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The policy, command and clean-up of one launch, while parts add to them. Not thread-safe. */
public final class LaunchBuilder {
  /** Work that the host does outside the fence. */
  public interface Step {
    void run() throws IOException;
  }

  /** Work that needs the finished policy, with every part's rules in it. */
  public interface PolicyStep {
    void run(Policy whole) throws IOException;
  }

  public final RunState run;
  public final Policy.Builder policy;

  /** Whether nothing will be started. */
  public final boolean planOnly;

  /** False when the sandbox is unfenced or the policy only monitors. */
  public final boolean enforced;

  /** Variables that presets and toolchains must not set. */
  public final Set<String> leftUnset = new HashSet<>();

  /** The names of the toolchains that have been set up for this launch. */
  public final Set<String> toolchains = new HashSet<>();

  /** Run after any ending, and also after a refusal or a plan. */
  public final Steps afterEnd = new Steps("run");

  public Command command;

  private final Policy base;
  private final Path folder;
  private final List<Step> afterParts = new ArrayList<>();
  private final List<PolicyStep> beforeStart = new ArrayList<>();

  public LaunchBuilder(RunState run, Policy base, Command command, boolean planOnly)
      throws IOException {
    this.run = run;
    this.base = base;
    this.command = command;
    this.planOnly = planOnly;
    enforced = run.sandbox.enforces(base);
    policy = base.toBuilder();
    folder = run.newFolder("launch");
    afterEnd.add("remove the folders of the launch's parts", () -> Trees.delete(folder));
  }

  /** Sets a variable for the child, replacing any earlier value. */
  public void env(String name, String value) {
    command = command.withEnv(name, value);
  }

  /** A new folder that this launch may write. It is removed when the launch ends. */
  public Path launchFolder(String name, String reason) throws IOException {
    Path made = Files.createDirectories(folder.resolve(name));
    policy.allowWrite(made, reason);
    return made;
  }

  /** As {@link #launchFolder}, but the launch may only read it. */
  public Path readOnlyFolder(String name, String reason) throws IOException {
    Path made = Files.createDirectories(folder.resolve(name));
    policy.allowRead(made, reason).denyWrite(made, reason);
    return made;
  }

  /**
   * A launch folder for a variable that many programs read, such as {@code XDG_CONFIG_HOME}. Parts
   * share it. Once they have added their files, it gets links to the other entries of the user's.
   */
  public Path overlay(String variable, Path userFolder, String reason) throws IOException {
    Path made = launchFolder(variable, reason);
    beforeStart(whole -> CacheCopier.linkOthers(userFolder, made));
    return made;
  }

  /**
   * A writable folder that the run's launches share. It is filled once, before the first launch
   * gets it, and never for a plan. After that a child has written to it, so follow no link in it.
   */
  public Path runFolder(String name, String reason, RunState.Filler filler) throws IOException {
    Path shared = planOnly ? run.sharedFolder(name) : run.filledFolder(name, filler);
    policy.allowWrite(shared, reason);
    return shared;
  }

  /** Defers a step that depends on the other parts' write grants, whatever the parts' order. */
  public void afterParts(Step step) {
    afterParts.add(step);
  }

  /** Runs once the policy is finished, for a plan too. A failure refuses the launch. */
  public void beforeStart(PolicyStep step) {
    beforeStart.add(step);
  }

  public Policy finish() throws IOException {
    for (Step step : afterParts) {
      step.run();
    }
    Policy whole = policy.tag(ToolGrants.addedTo(base, policy.build())).build();
    for (PolicyStep step : beforeStart) {
      step.run(whole);
    }
    return whole;
  }
}

package dev.fence4j.config;

import static java.util.Objects.requireNonNull;

import dev.fence4j.Check;
import dev.fence4j.Command;
import dev.fence4j.FenceException;
import dev.fence4j.FencedProcess;
import dev.fence4j.Launch;
import dev.fence4j.Outcome;
import dev.fence4j.Plan;
import dev.fence4j.Policy;
import dev.fence4j.Sandbox;
import dev.fence4j.Session;
import dev.fence4j.config.internal.layers.Approvals;
import dev.fence4j.config.internal.layers.LaunchTracker;
import dev.fence4j.config.internal.layers.LaunchTracker.TrackedLaunch;
import dev.fence4j.config.internal.layers.MachineFolder;
import dev.fence4j.config.internal.layers.ProjectDenies;
import dev.fence4j.config.internal.layers.ProjectSearch;
import dev.fence4j.config.internal.layers.Sandboxes;
import dev.fence4j.config.internal.layers.Sandboxes.RequestedBackend;
import dev.fence4j.config.internal.layers.SubfolderSearch;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Fence;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Launches as a {@link Sandbox} does, under three layers that are read afresh each time: the
 * machine's file, the policy that the host passes, and the project's {@code .fence.json}.
 * Thread-safe, and meant to live as long as the host.
 *
 * <pre>{@code
 * try (Layers layers = Layers.open()) {
 *   Outcome outcome = layers.run(policy, Command.of("make").withDirectory(project));
 * }
 * }</pre>
 *
 * <p>Project files are looked for in the command's directory, in each workspace of the policy, and
 * in the folders above them. No enforced launch can write the machine's file or the approvals. A
 * {@link ConfigException}, like a {@link FenceException}, means that the command did not run.
 */
public final class Layers implements AutoCloseable {
  /** What becomes of the live launches that hold an old policy. */
  public enum Outdated {
    /** TERM, the grace period, then the kill. */
    STOP,
    /** They keep the access that they started with. */
    LEAVE_RUNNING
  }

  private final MachineFolder machine;
  private final Sandboxes sandboxes;
  private final SubfolderSearch subfolders;
  private final Consumer<String> notices;

  private final LaunchTracker tracker = new LaunchTracker();

  /** Held from reading the files until the launch is tracked, so that a reload misses none. */
  private final Object reading = new Object();

  private Layers(Builder builder) {
    machine = new MachineFolder(builder.environment);
    subfolders = new SubfolderSearch(machine.projects());
    notices = builder.notices;
    sandboxes = new Sandboxes(machine, builder.setUp, builder.requested, tracker);
  }

  /** With the defaults of {@link Builder}. */
  public static Layers open() {
    return builder().build();
  }

  /** Starts from what {@link #open} does. */
  public static Builder builder() {
    return new Builder();
  }

  /** Where the machine's file is, or would be. */
  public Path machineFile() {
    return machine.file();
  }

  /** As {@link Sandbox#check}, for the backend that the machine's file leads to. */
  public List<Check> check() throws FenceException, ConfigException {
    return sandboxes.get(machine.read(Path.of("").toAbsolutePath()).enforcement()).check();
  }

  /** As {@link Sandbox#plan}, with each rule's layer and the grants that wait for approval. */
  public LayeredPlan plan(Policy policy, Command command) throws FenceException, ConfigException {
    return plan(policy, command, Sandbox::plan);
  }

  /** The plan of a {@link #launch}. */
  public <E extends Exception> LayeredPlan plan(Policy policy, Command command, Way<Plan, E> way)
      throws FenceException, ConfigException, E {
    MergedLayers merged = new MergedLayers(machine, policy, command.directory());
    Sandbox sandbox = sandboxes.get(merged.enforcement);
    try {
      ProjectDenies denies = merged.protectProjectFiles(sandbox, command, subfolders);
      return new LayeredPlan(way.launch(sandbox, denies.policy, command), merged, denies.notices);
    } catch (FenceException e) {
      throw sandboxes.explain(e, merged.enforcement, merged.filesWithDenies);
    }
  }

  /** As {@link Sandbox#admit}, against all that the layers let a launch in that folder write. */
  public Path admit(Policy policy, Path directory, Path program)
      throws FenceException, ConfigException {
    MergedLayers merged = new MergedLayers(machine, policy, directory.toAbsolutePath());
    return sandboxes.get(merged.enforcement).admit(merged.policy, program);
  }

  /** As {@link Sandbox#run}. */
  public Outcome run(Policy policy, Command command)
      throws FenceException, ConfigException, InterruptedException {
    return launch(policy, command, Sandbox::run);
  }

  /** As {@link Sandbox#start}. */
  public FencedProcess start(Policy policy, Command command)
      throws FenceException, ConfigException {
    return launch(policy, command, Sandbox::start);
  }

  /** As {@link Sandbox#wrap}. */
  public Launch wrap(Policy policy, Command command) throws FenceException, ConfigException {
    return launch(policy, command, Sandbox::wrap);
  }

  /**
   * As {@link Sandbox#openSession(Policy)}. The layers are read once, so the project files are
   * those of the policy's workspaces and of the JVM's directory. A reload stops an outdated
   * session.
   */
  public Session openSession(Policy policy) throws FenceException, ConfigException {
    return launch(
        policy, Command.of("true"), (sandbox, merged, unused) -> sandbox.openSession(merged));
  }

  /** As {@link Sandbox#openSession(Policy, Command)}, with the project files of that command. */
  public Session openSession(Policy policy, Command defaults)
      throws FenceException, ConfigException {
    return launch(policy, defaults, Sandbox::openSession);
  }

  /** A way to launch, given the sandbox that the machine's file leads to and the merged policy. */
  @FunctionalInterface
  public interface Way<T, E extends Exception> {
    /** Launches or plans once, in that sandbox. It must not close the sandbox. */
    T launch(Sandbox sandbox, Policy policy, Command command) throws FenceException, E;
  }

  /**
   * Launches through a function of the host's, such as one that uses a run of {@code fence-agent}.
   * The function may add to the policy that it is given, and may start the launch on any thread.
   * {@link #change} and {@link #reload} recognise the launch by a {@linkplain Policy#tags tag} on
   * that policy, or else by the calling thread. They wait for a launch that is still starting until
   * the function returns.
   */
  public <T, E extends Exception> T launch(Policy policy, Command command, Way<T, E> way)
      throws FenceException, ConfigException, E {
    MergedLayers merged;
    Sandbox sandbox;
    TrackedLaunch tracked;
    synchronized (reading) {
      merged = new MergedLayers(machine, policy, command.directory());
      sandbox = sandboxes.get(merged.enforcement);
      tracked = new TrackedLaunch(policy, command.directory(), merged.enforcement, merged.policy);
      tracker.beginStart(tracked);
    }
    try {
      merged.notices.forEach(notices);
      ProjectDenies denies = merged.protectProjectFiles(sandbox, command, subfolders);
      denies.notices.forEach(notices);
      subfolders.remember(denies.existing);
      return way.launch(sandbox, denies.policy.toBuilder().tag(tracked).build(), command);
    } catch (FenceException e) {
      throw sandboxes.explain(e, merged.enforcement, merged.filesWithDenies);
    } finally {
      tracker.endStart(tracked);
    }
  }

  /**
   * Tells the layers that the host has replaced a policy, and stops the launches that still use it.
   *
   * @return their plans, once they have ended
   */
  public List<Plan> change(Policy from, Policy to) throws InterruptedException {
    return change(from, to, Outdated.STOP);
  }

  /** As {@link #change(Policy, Policy)}. A later reload finds those that were left running. */
  public List<Plan> change(Policy from, Policy to, Outdated outdated) throws InterruptedException {
    List<TrackedLaunch> changed;
    synchronized (reading) {
      changed = tracker.all().stream().filter(launch -> launch.hostPolicy.equals(from)).toList();
      changed.forEach(launch -> launch.hostPolicy = requireNonNull(to));
    }
    return review(changed::contains, outdated);
  }

  /**
   * Reads the files again, and stops each live launch that would now get other rules, or would be
   * refused because of a file.
   *
   * @return their plans, once they have ended
   */
  public List<Plan> reload() throws InterruptedException {
    return reload(Outdated.STOP);
  }

  /** As {@link #reload()}, with a choice of what becomes of those launches. */
  public List<Plan> reload(Outdated outdated) throws InterruptedException {
    return review(launch -> true, outdated);
  }

  private List<Plan> review(Predicate<TrackedLaunch> concerned, Outdated outdated)
      throws InterruptedException {
    requireNonNull(outdated);
    List<TrackedLaunch> stale;
    synchronized (reading) {
      stale = tracker.all().stream().filter(concerned).filter(this::isOutdated).toList();
    }
    List<Plan> plans = tracker.plansOf(stale);
    if (outdated == Outdated.STOP) {
      sandboxes.all().forEach(sandbox -> sandbox.stop(plans));
    }
    return plans;
  }

  private boolean isOutdated(TrackedLaunch launch) {
    try {
      MergedLayers now = new MergedLayers(machine, launch.hostPolicy, launch.directory);
      return !now.enforcement.equals(launch.enforcement) || !now.policy.equals(launch.merged);
    } catch (ConfigException e) {
      // The edit that broke the file may have been meant to remove access.
      e.problems().forEach(problem -> notices.accept(problem.toString()));
      return true;
    }
  }

  /** The project files in this folder and above it, outermost first, to show to the user. */
  public List<ProjectFile> projectFiles(Path folder) throws ConfigException {
    List<ProjectFile> files = new ArrayList<>();
    Consumer<String> notice = text -> notices.accept(Text.printable(text));
    for (Path path : ProjectSearch.from(List.of(folder.toAbsolutePath()), notice)) {
      files.add(new ProjectFile(path, machine));
    }
    return List.copyOf(files);
  }

  /**
   * Records that the user approved the content that was read, in place of any earlier approval for
   * that path. If the file has changed since, its new content is not approved.
   */
  public void approve(ProjectFile shown) throws IOException {
    new Approvals(machine.approvals()).add(shown.path(), shown.digest());
  }

  /**
   * Withdraws the approval for the project file of this folder, whether or not the file is there.
   * Live launches keep what they have until {@link #reload}.
   *
   * @return whether there was one
   */
  public boolean revoke(Path folder) throws IOException {
    return new Approvals(machine.approvals()).remove(folder.toRealPath().resolve(ProjectFile.NAME));
  }

  /** Stops every launch, and waits for their clean-up. */
  @Override
  public void close() {
    sandboxes.close();
  }

  /** Builds {@link Layers}. No file is read and no backend is tried until a launch needs it. */
  public static final class Builder {
    private Map<String, String> environment = System.getenv();
    private Consumer<Sandbox.Builder> setUp = sandbox -> {};
    private Consumer<String> notices = Log::warn;
    private Optional<RequestedBackend> requested = Optional.empty();

    private Builder() {}

    /** Asks for a backend. If the machine's file chooses another, launches are refused. */
    public Builder backend(String id) {
      requested =
          Optional.of(new RequestedBackend(requireNonNull(id), sandbox -> sandbox.backend(id)));
      return this;
    }

    /** As {@link #backend(String)}, with whatever options the instance was built with. */
    public Builder backend(Fence instance) {
      requested =
          Optional.of(new RequestedBackend(instance.id(), sandbox -> sandbox.backend(instance)));
      return this;
    }

    /**
     * Configures each sandbox that is opened, for example with a listener, a state folder, or
     * {@link Sandbox.Builder#hideFile} for the host's token. Several calls add up. Set the backend
     * and the environment with this builder's own methods instead.
     */
    public Builder sandbox(Consumer<Sandbox.Builder> more) {
      setUp = setUp.andThen(more);
      return this;
    }

    /** As {@link Sandbox.Builder#hostEnvironment}; it also says where the machine's file is. */
    public Builder hostEnvironment(Map<String, String> variables) {
      environment = Map.copyOf(variables);
      return this;
    }

    /** Receives a launch's notices, such as what waits for approval. By default they are logged. */
    public Builder notices(Consumer<String> listener) {
      notices = requireNonNull(listener);
      return this;
    }

    /** The layers, which the caller closes. */
    public Layers build() {
      return new Layers(this);
    }
  }
}

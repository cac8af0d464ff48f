package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.BoundarySpec;
import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.Listeners;
import dev.fence4j.internal.boundary.ResolvedCommand;
import dev.fence4j.internal.boundary.SandboxContext;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.host.CredentialStores;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.policy.SandboxWideDeny;
import dev.fence4j.internal.select.BackendSelector;
import dev.fence4j.internal.select.Providers;
import dev.fence4j.internal.select.Unfenced;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.state.StateFolder;
import dev.fence4j.internal.util.Log;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs commands under policies. Thread-safe, and meant to live as long as the host: it remembers
 * which backends passed their trial.
 *
 * <pre>{@code
 * Policy policy = Policy.builder().workspace(project).allowHost("example.org").build();
 * try (Sandbox sandbox = Sandbox.open()) {
 *   Outcome outcome = sandbox.run(policy, Command.of("make", "test").withDirectory(project));
 * }
 * }</pre>
 *
 * <p>Every launch is enforced or refused: a {@link FenceException} means the command did not run.
 * Once the sandbox is closed, the methods that check, plan or launch throw {@link
 * IllegalStateException}.
 */
public final class Sandbox implements AutoCloseable {
  private final SandboxContext context;
  private final Launches launches;
  private final BackendSelector backends;
  private final List<LaunchListener> listeners = new CopyOnWriteArrayList<>();

  private Sandbox(Builder builder) throws FenceException {
    Providers providers = new Providers(builder.classLoader, builder.egress);
    List<Fence> candidates =
        builder.fence != null ? List.of(builder.fence) : providers.fences(builder.backend);
    boolean named = builder.fence != null || builder.backend != null;
    Map<String, String> variables = builder.hostEnvironment;
    GitGuard.Shared git = new GitGuard.Shared(variables);
    State state = State.open(builder.chosenStateFolder(), git::reap);
    context =
        new SandboxContext(
            variables, state, new CredentialStores(variables), List.copyOf(builder.denies), git);
    launches =
        new Launches(
            state,
            builder.listener,
            plan -> announce(LaunchListener::started, plan),
            plan -> announce(LaunchListener::ended, plan));
    backends = new BackendSelector(candidates, named, providers, context, launches);
  }

  /** A sandbox that picks a backend for each launch, and reaps what crashed hosts left. */
  public static Sandbox open() throws FenceException {
    return builder().build();
  }

  /** Starts from what {@link #open} does. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Checks the named backend, or else every one that was found, afresh and with its trial. None is
   * usable if the proxy on the class path does not start.
   */
  public List<Check> check() {
    launches.checkOpen();
    return backends.checkAll().stream().map(Check::new).toList();
  }

  /**
   * What a launch would run. It makes nothing but the backend's trial, and it works for a backend
   * that this machine lacks.
   */
  public Plan plan(Policy policy, Command command) throws FenceException {
    launches.checkOpen();
    BoundarySpec spec = BoundarySpec.of(context, policy, Optional.empty());
    ResolvedCommand resolved = ResolvedCommand.of(context, command.spec());
    return new Plan(LaunchPlan.preview(backends.chooseForPlan(spec, resolved.spec()), resolved));
  }

  /**
   * Runs a command to its end. Piped output is captured, and piped input is empty.
   *
   * @throws InterruptedException after the tree has been killed and cleaned up
   */
  public Outcome run(Policy policy, Command command) throws FenceException, InterruptedException {
    return FencedProcess.runToEnd(() -> startCaptured(policy, command));
  }

  /** Starts a command, and returns once it runs inside the boundary. */
  public FencedProcess start(Policy policy, Command command) throws FenceException {
    return start(policy, command, false);
  }

  /** As {@link #start}, with the streams of {@link #run}: the outcome holds the output. */
  public FencedProcess startCaptured(Policy policy, Command command) throws FenceException {
    return start(policy, command, true);
  }

  private FencedProcess start(Policy policy, Command command, boolean capture)
      throws FenceException {
    Listeners.Starter<Launches.Started> starter =
        events ->
            launch(
                policy,
                command,
                (backend, resolved) -> launches.start(backend, resolved, capture, events));
    return new FencedProcess(new Listeners(launches).start(command.listener(), starter));
  }

  /** Prepares a launch for another spawner. The command's stream choices do not apply. */
  public Launch wrap(Policy policy, Command command) throws FenceException {
    Listeners.Starter<ActiveLaunch> starter =
        events ->
            launch(
                policy, command, (backend, resolved) -> launches.wrap(backend, resolved, events));
    return new Launch(new Listeners(launches).wrap(command.listener(), starter));
  }

  /**
   * Prepares one boundary for many commands. To this sandbox it is one launch, which {@link #stop}
   * and {@link #close} end.
   */
  public Session openSession(Policy policy) throws FenceException {
    return openSession(policy, Command.of("true"));
  }

  /**
   * As {@link #openSession(Policy)}, with the boundary that {@code defaults} would get. That
   * command is not run: its directory and its variables are those of each command that sets none
   * itself.
   */
  public Session openSession(Policy policy, Command defaults) throws FenceException {
    return attempt(
        policy,
        spec -> {
          SelectedBackend backend = backends.chooseForSession(spec);
          ResolvedCommand resolved = ResolvedCommand.forSession(backend, defaults.spec());
          return whileOpen(() -> new Session(backend, resolved, launches));
        });
  }

  private interface Starter<T> {
    T start(SelectedBackend backend, ResolvedCommand command) throws FenceException;
  }

  private <T> T launch(Policy policy, Command command, Starter<T> starter) throws FenceException {
    return attempt(
        policy,
        spec -> {
          ResolvedCommand resolved = ResolvedCommand.of(context, command.spec());
          SelectedBackend backend = backends.choose(spec, resolved.spec());
          return whileOpen(() -> starter.start(backend, resolved));
        });
  }

  private interface Attempt<T> {
    T make(BoundarySpec spec) throws FenceException;
  }

  /**
   * The one path to a boundary. It retries once if a denied path was deleted before it could be
   * mounted over.
   */
  private <T> T attempt(Policy policy, Attempt<T> attempt) throws FenceException {
    for (boolean mayRetry = true; ; mayRetry = false) {
      launches.checkOpen();
      BoundarySpec spec = BoundarySpec.of(context, policy, Optional.empty());
      try {
        return attempt.make(spec);
      } catch (FenceException e) {
        Log.debug(spec.id(), "refused:", e.code());
        if (!mayRetry || !spec.resolved().hasLostADeniedPath()) {
          throw e;
        }
      }
    }
  }

  private <T> T whileOpen(Launches.Work<T> work) throws FenceException {
    return launches.whileOpen(
        () -> {
          try {
            return work.get();
          } catch (FenceException e) {
            throw context.state().explain(e);
          }
        });
  }

  private void announce(BiConsumer<LaunchListener, Plan> call, LaunchPlan plan) {
    for (LaunchListener listener : plan.request.isTrial() ? List.<LaunchListener>of() : listeners) {
      try {
        call.accept(listener, new Plan(plan));
      } catch (RuntimeException | Error e) {
        Log.warn("A launch listener threw " + e);
      }
    }
  }

  /**
   * Holds a program of the host's, with its interpreter, to the rule for a backend's own: absolute,
   * not writable by group or others, and outside all that {@code policy} may write.
   *
   * @return its real path
   */
  public Path admit(Policy policy, Path program) throws FenceException {
    launches.checkOpen();
    return context.admission(context.files(policy)).admit(program);
  }

  /** What a launch under {@code policy} could read and write, as the files are now. */
  public FileRules fileRules(Policy policy) throws FenceException {
    launches.checkOpen();
    return context.files(policy);
  }

  /** What {@link Plan#enforced} will say of a launch under {@code policy}. */
  public boolean enforces(Policy policy) {
    return backends.enforce() && policy.mode() == Mode.ENFORCE;
  }

  /** The host's variables, as {@link Builder#hostEnvironment} gave them. */
  public Map<String, String> hostEnvironment() {
    return context.environment();
  }

  /**
   * Makes an empty folder of mode 700 that a policy may grant. It is removed when this sandbox
   * closes, or by the next sandbox after a crash.
   */
  public Path newFolder() throws FenceException {
    return launches.whileOpen(context.state()::newRunFolder);
  }

  /**
   * The folder under which {@link #newFolder} makes its folders, for every sandbox of this user
   * with the same state folder. Deny it to keep a launch from reading the folders of others.
   */
  public Path foldersRoot() {
    return StateFolder.runsBeside(context.state().stateFolder().path());
  }

  /** The plan of each launch that has been set up and not yet cleaned up, in no order. */
  public List<Plan> liveLaunches() {
    return launches.plans().stream().map(Plan::new).toList();
  }

  /**
   * Stops those of these launches that are live (TERM, the grace period, then the kill), and waits
   * for their clean-up.
   */
  public void stop(Collection<Plan> plans) {
    launches.stop(plans.stream().map(each -> each.plan).toList());
  }

  /** Tells the listener of each launch that starts or ends from now on, trials aside. */
  public void addLaunchListener(LaunchListener listener) {
    listeners.add(requireNonNull(listener));
  }

  /** Undoes {@link #addLaunchListener}. */
  public void removeLaunchListener(LaunchListener listener) {
    listeners.remove(listener);
  }

  /** How many events the listeners have missed because a queue was full. */
  public long droppedEvents() {
    return launches.dropped.get();
  }

  /** Stops every launch, waits for their clean-up and removes this sandbox's files. */
  @Override
  public void close() {
    launches.close();
  }

  /**
   * Builds a {@link Sandbox}. Of the two {@code backend}s and {@code unfenced}, the last counts.
   */
  public static final class Builder {
    private final List<SandboxWideDeny> denies = new ArrayList<>();
    private @Nullable String backend;
    private @Nullable Fence fence;
    private @Nullable ProxyProvider egress;
    private @Nullable ClassLoader classLoader;
    private @Nullable Path stateFolder;
    private @Nullable Consumer<Event> listener;
    private Map<String, String> hostEnvironment = System.getenv();

    private Builder() {}

    /** Uses the backend of this name and never falls back to another. */
    public Builder backend(String id) {
      backend = requireNonNull(id);
      fence = null;
      return this;
    }

    /** Uses this instance, with whatever options it was built with, and no other. */
    public Builder backend(Fence instance) {
      fence = requireNonNull(instance);
      return this;
    }

    /**
     * Runs every command with no fence at all, and logs that once. This is for a machine's owner to
     * choose; no policy can.
     *
     * @param whereSet where the user can turn the fence back on, such as a file's path
     */
    public Builder unfenced(String whereSet) {
      if (whereSet.isBlank()) {
        throw new IllegalArgumentException("Say where the fence was turned off, such as a file");
      }
      return backend(new Unfenced(whereSet));
    }

    /**
     * Keeps every enforced launch from changing a folder or file of the host's, or a link on the
     * way to it, whether or not it exists. Unlike a policy's deny it cannot be given up: a grant in
     * it is refused, and so is a backend that would leave it open, whatever is tolerated.
     */
    public Builder protect(Path path, String reason) {
      return deny(Kind.DENY_WRITE, path, reason, false);
    }

    /** As {@link #protect}, and it cannot be read either. For the host's data folder. */
    public Builder hideFolder(Path folder, String reason) {
      return deny(Kind.DENY_READ, folder, reason, false);
    }

    /** As {@link #hideFolder}, for a token or a socket. Its placeholder is an empty file. */
    public Builder hideFile(Path file, String reason) {
      return deny(Kind.DENY_READ, file, reason, true);
    }

    private Builder deny(Kind kind, Path path, String reason, boolean isFile) {
      denies.add(new SandboxWideDeny(PathRule.of(kind, path, reason), isFile));
      return this;
    }

    /** The proxy for host lists, in place of the one on the class path. */
    public Builder egress(Egress egress) {
      if (!(requireNonNull(egress) instanceof ProxyProvider provider)) {
        throw new IllegalArgumentException(
            "Invalid Egress: get one from AllowListProxy.builder().toEgress()");
      }
      this.egress = provider;
      return this;
    }

    /** Where to discover backends and the proxy; by default the thread's context loader. */
    public Builder classLoader(ClassLoader classLoader) {
      this.classLoader = requireNonNull(classLoader);
      return this;
    }

    /**
     * Where Fence makes its private {@code fence-UID} folder, for its launcher and each launch's
     * files. The default is the system property {@code fence.stateFolder}, else the variable {@code
     * FENCE_STATE_FOLDER}, else {@code /var/tmp}.
     */
    public Builder stateFolder(Path folder) {
      stateFolder = PathRule.absolute(folder);
      return this;
    }

    /**
     * Receives each request to the proxy, and the first of each other event that a launch records,
     * in order, on one thread. It never holds a launch up: with 4,096 events waiting, further ones
     * are {@linkplain Sandbox#droppedEvents dropped}. The first thing that it throws is logged.
     * Closing waits two seconds for it, then interrupts it.
     */
    public Builder listener(Consumer<Event> listener) {
      this.listener = requireNonNull(listener);
      return this;
    }

    /**
     * Stands for the JVM's environment: where children inherit from, and where {@code HOME} and
     * {@code PATH} are read. For a host that holds its user's login environment, and for tests.
     */
    public Builder hostEnvironment(Map<String, String> variables) {
      hostEnvironment = Map.copyOf(variables);
      return this;
    }

    /**
     * Opens the sandbox. No backend is tried until it is needed.
     *
     * @throws FenceException if the backend's name is unknown or the state folder is unusable
     */
    public Sandbox build() throws FenceException {
      return new Sandbox(this);
    }

    private Optional<Path> chosenStateFolder() {
      String setting =
          System.getProperty(
              StateFiles.PROPERTY, hostEnvironment.getOrDefault(StateFiles.VARIABLE, ""));
      return stateFolder != null || setting.isEmpty()
          ? Optional.ofNullable(stateFolder)
          : Optional.of(PathRule.absolute(Path.of(setting)));
    }
  }
}

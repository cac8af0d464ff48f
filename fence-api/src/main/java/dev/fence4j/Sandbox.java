package dev.fence4j;

import dev.fence4j.internal.state.StateFolder;
import static java.util.Objects.requireNonNull;

import dev.fence4j.PathRule.Kind;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.policy.SandboxWideDeny;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.state.State;
import dev.fence4j.spi.Egress;
import dev.fence4j.spi.Fence;
import dev.fence4j.spi.FileRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
  private final Host host;
  private final Launches launches;
  private final Backends backends;

  private Sandbox(Builder builder) throws FenceException {
    Providers providers = new Providers(builder.classLoader, builder.egress);
    List<Fence> candidates =
        builder.fence != null ? List.of(builder.fence) : providers.fences(builder.backend);
    boolean named = builder.fence != null || builder.backend != null;
    host =
        new Host(
            builder.hostEnvironment,
            State.open(builder.chosenStateFolder()),
            List.copyOf(builder.reserved));
    launches = new Launches(host.state(), providers, builder.listener);
    backends = new Backends(candidates, named, providers, host, launches);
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
    return backends.checkAll();
  }

  /**
   * What a launch would run. It makes nothing but the backend's trial, and it works for a backend
   * that this machine lacks.
   */
  public Plan plan(Policy policy, Command command) throws FenceException {
    Draft draft = draft(policy, command);
    return launches.plan(draft, backends.chooseForPlan(draft));
  }

  /**
   * Runs a command to its end. Piped output is captured, and piped input is empty.
   *
   * @throws InterruptedException after the tree has been killed and cleaned up
   */
  public Outcome run(Policy policy, Command command) throws FenceException, InterruptedException {
    return launch(policy, command, launches::run);
  }

  /** Starts a command, and returns once it runs inside the fence. */
  public FencedProcess start(Policy policy, Command command) throws FenceException {
    return launch(policy, command, (draft, choice) -> launches.start(draft, choice, false));
  }

  private interface Starter<T, E extends Exception> {
    T start(Draft draft, Choice choice) throws FenceException, E;
  }

  /** A mount cannot cover what has just gone, as another host's state folder may at any moment. */
  private <T, E extends Exception> T launch(Policy policy, Command command, Starter<T, E> starter)
      throws FenceException, E {
    Draft draft = draft(policy, command);
    try {
      return starter.start(draft, backends.choose(draft));
    } catch (FenceException e) {
      if (!draft.hasLostADeniedPath()) {
        throw e;
      }
    }
    Draft again = draft(policy, command);
    return starter.start(again, backends.choose(again));
  }

  /** As {@link #start}, with the streams of {@link #run}: the outcome holds the output. */
  public FencedProcess startCaptured(Policy policy, Command command) throws FenceException {
    return launch(policy, command, (draft, choice) -> launches.start(draft, choice, true));
  }

  /** Prepares a launch for another spawner. The command's stream choices do not apply. */
  public Launch wrap(Policy policy, Command command) throws FenceException {
    Draft draft = draft(policy, command);
    return launches.wrap(draft, backends.choose(draft));
  }

  /**
   * Holds a program of the host's, with its interpreter, to the rule for a backend's own: absolute,
   * not writable by group or others, and outside all that {@code policy} may write.
   *
   * @return its real path
   */
  public Path admit(Policy policy, Path program) throws FenceException {
    launches.checkOpen();
    return host.admission(host.files(policy)).admit(program);
  }

  /** What a launch under {@code policy} could read and write, as the files are now. */
  public FileRules fileRules(Policy policy) throws FenceException {
    launches.checkOpen();
    return host.files(policy);
  }

  /** What {@link Plan#enforced} will say of a launch under {@code policy}. */
  public boolean enforces(Policy policy) {
    return backends.enforce() && policy.mode() == Mode.ENFORCE;
  }

  /** The host's variables, as {@link Builder#hostEnvironment} gave them. */
  public Map<String, String> hostEnvironment() {
    return host.environment();
  }

  /**
   * Makes an empty folder of mode 700 that a policy may grant. It is removed when this sandbox
   * closes, or by the next sandbox after a crash.
   */
  public Path newFolder() throws FenceException {
    return launches.whileOpen(host.state()::newLentFolder);
  }

  /**
   * The folder under which {@link #newFolder} makes its folders, for every sandbox of this user with
   * the same state folder. Deny it to keep a launch from reading the folders of others.
   */
  public Path foldersRoot() {
    return StateFolder.lentBeside(host.state().stateFolder().path());
  }

  /** The plan of each launch that has been set up and not yet cleaned up, in no order. */
  public List<Plan> liveLaunches() {
    return launches.plans();
  }

  /**
   * Stops those of these launches that are live (TERM, the grace period, then the kill), and waits
   * for their clean-up.
   */
  public void stop(Collection<Plan> plans) {
    launches.stop(plans);
  }

  /** Tells the listener of each launch that starts or ends from now on, trials aside. */
  public void addLaunchListener(LaunchListener listener) {
    launches.listeners.add(requireNonNull(listener));
  }

  /** Undoes {@link #addLaunchListener}. */
  public void removeLaunchListener(LaunchListener listener) {
    launches.listeners.remove(listener);
  }

  /** How many events the listener has missed because its queue was full. */
  public long droppedEvents() {
    return launches.droppedEvents();
  }

  /** Stops every launch, waits for their clean-up and removes this sandbox's files. */
  @Override
  public void close() {
    launches.close();
  }

  private Draft draft(Policy policy, Command command) throws FenceException {
    launches.checkOpen();
    return Draft.resolve(host, policy, command, List.of());
  }

  /**
   * Builds a {@link Sandbox}. Of the two {@code backend}s and {@code unfenced}, the last counts.
   */
  public static final class Builder {
    private final List<SandboxWideDeny> reserved = new ArrayList<>();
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
     * @param whereSet where the person can turn the fence back on, such as a file's path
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
      return reserve(Kind.DENY_WRITE, path, reason, false);
    }

    /** As {@link #protect}, and it cannot be read either. For the host's data folder. */
    public Builder hideFolder(Path folder, String reason) {
      return reserve(Kind.DENY_READ, folder, reason, false);
    }

    /** As {@link #hideFolder}, for a token or a socket. Its placeholder is an empty file. */
    public Builder hideFile(Path file, String reason) {
      return reserve(Kind.DENY_READ, file, reason, true);
    }

    private Builder reserve(Kind kind, Path path, String reason, boolean isFile) {
      reserved.add(new SandboxWideDeny(PathRule.of(kind, path, reason), isFile));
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

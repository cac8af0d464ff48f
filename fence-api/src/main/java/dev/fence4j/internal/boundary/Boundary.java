package dev.fence4j.internal.boundary;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.Notice;
import dev.fence4j.Watching;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.git.GitGuard;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.SignalControl;
import dev.fence4j.internal.process.SocketControl;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.Resolver;
import dev.fence4j.spi.Wrapping;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/**
 * A policy that has been prepared once, so that commands can start in it. It owns what they share:
 * the temporary folder, the proxy, the placeholders and the event log.
 */
public final class Boundary {
  private final BoundarySpec spec;
  private final SelectedBackend backend;
  private final State state;
  final EventLog log;
  private final Steps connections;
  private final Steps files;
  private final List<GitGuard> guards = new CopyOnWriteArrayList<>();
  private Optional<ProxyRouting> routing = Optional.empty();
  private boolean hasCommand;
  private volatile boolean holdsPlaceholders;

  /**
   * A command that is ready for its wrapper to be spawned.
   *
   * @param cleanUp closes its control socket and its backend's companions
   */
  record Prepared(LaunchPlan plan, Control control, Steps cleanUp) {}

  /** Makes nothing yet. Call {@link #close} even if {@link #open} fails. */
  Boundary(SelectedBackend backend, Consumer<Event> listener) {
    spec = backend.spec();
    this.backend = backend;
    state = spec.context().state();
    Mode mode = spec.policy().mode();
    Set<Path> mixed = mode == Mode.MONITOR ? spec.resolved().files().foldersAboveRules() : Set.of();
    log = new EventLog(spec.id(), mode, listener, mixed);
    connections = new Steps(spec.id());
    files = new Steps(spec.id());
  }

  /** Makes the boundary's folders and starts its proxy. */
  synchronized void open() throws IOException {
    // Added first, so that it runs last: the ledger needs room, and the child may have filled the
    // disk.
    files.add("release any placeholders", this::releasePlaceholders);
    makeFolder(spec.folder());
    Files.createDirectory(spec.temporaryFolder(), Trees.PRIVATE_FOLDER);
    spec.makePrivateHome();
    if (backend.proxy().isPresent()) {
      routing = Optional.of(ProxyRouting.to(startProxy(backend.proxy().get()), backend));
    }
  }

  private void makeFolder(Path folder) throws IOException {
    files.add("remove " + folder, () -> Trees.delete(folder));
    state.create(folder);
  }

  private SocketAddress startProxy(ProxyProvider proxy) throws FenceException {
    try {
      ProxyProvider.Session session =
          proxy.open(
              new ProxyRequest(
                  spec.resolved().hosts(),
                  ProxyRouting.listenAddress(backend),
                  spec.policy().mode(),
                  log::event,
                  log::programOf,
                  Resolver.system(),
                  spec.context().environment(),
                  Optional.of(spec.id())));
      connections.add("stop the proxy", session);
      Log.debug(spec.id(), "the proxy listens on", session.address());
      return session.address();
    } catch (IOException | RuntimeException | LinkageError e) {
      throw proxyFailure(e, ", or launch with no hosts listed.");
    }
  }

  /** The error for a proxy that did not start. {@code ending} completes its remedy. */
  public static FenceException proxyFailure(Throwable cause, String ending) {
    String problem = "The proxy did not start: " + Text.printable(cause.toString());
    return cause instanceof FenceException explained
        ? explained
        : new FenceException(
            FenceException.PROXY_FAILED, problem, "Fix what the message names" + ending, cause);
  }

  /** Has the backend render a command, writes its files and starts its companions. */
  synchronized Prepared prepare(ResolvedCommand command, Threads threads) throws IOException {
    // Backends give their files fixed names, so each later command needs a folder of its own.
    Path folder = hasCommand ? state.nextFolder() : spec.folder();
    if (hasCommand) {
      makeFolder(folder);
    }
    hasCommand = true;
    LaunchPlan plan = new LaunchPlan(backend, routing, command, folder);
    plan.trace();
    // After rendering, so that a policy which the backend refuses leaves the user's folders alone.
    holdPlaceholders();
    Wrapping wrapping = plan.wrapping;
    for (GeneratedFile file : wrapping.files()) {
      Files.write(inside(folder, file.path()), file.content(), CREATE_NEW);
    }
    HiddenGitSettings.write(spec, plan.request);
    if (!plan.request.watch()) {
      log.watching(Watching.OFF);
    }
    Steps cleanUp = new Steps(plan.request.launchId());
    connections.add("close what its command left open", () -> Steps.throwIfAny(cleanUp.run()));
    if (plan.enforced() && !spec.resolved().files().git().roots().isEmpty()) {
      guardRepositories(wrapping.gitSocket(), folder, cleanUp, threads);
    }
    for (Companion companion : wrapping.companions()) {
      cleanUp.add("stop a companion of the backend", companion.start(log));
    }
    Optional<Path> socket = wrapping.controlSocket();
    Control control =
        socket.isPresent() ? new SocketControl(inside(folder, socket.get())) : new SignalControl();
    cleanUp.add("close the control channel", control);
    return new Prepared(plan, control, cleanUp);
  }

  private void guardRepositories(Optional<Path> socket, Path folder, Steps cleanUp, Threads threads)
      throws IOException {
    GitGuard guard =
        GitGuard.begin(spec.context().git(), spec.resolved().files(), folder, socket.isPresent());
    guards.add(guard);
    files.add(
        "disarm the workspaces' repositories",
        () -> guard.finish(() -> spec.admittedGit("The launch's commits were not looked through")));
    if (socket.isPresent()) {
      cleanUp.add(
          "stop answering about git",
          guard.serve(inside(folder, socket.get()), log::event, threads));
    }
  }

  /** What was done to the workspaces' repositories. It is whole once the boundary has closed. */
  List<Notice> notices() {
    return guards.stream().flatMap(guard -> guard.notices(log.refusals()).stream()).toList();
  }

  private static Path inside(Path folder, Path path) {
    if (!folder.equals(path.getParent())) {
      throw new IllegalStateException(path + " is not directly in the launch's folder");
    }
    return path;
  }

  private void holdPlaceholders() throws IOException {
    List<Protected> paths = spec.resolved().files().protectedPaths();
    if (!holdsPlaceholders
        && backend.fence().needsPlaceholders()
        && !backend.check().guarantees().contains(Guarantee.LASTING_DENY)
        && spec.policy().mode() == Mode.ENFORCE
        && !paths.isEmpty()) {
      holdsPlaceholders = true;
      state.placeholders().hold(spec.id(), paths);
    }
  }

  private void releasePlaceholders() throws IOException {
    if (holdsPlaceholders) {
      state.placeholders().release(spec.id());
    }
  }

  /**
   * Tries every clean-up step, and returns the failures.
   *
   * @param treesEnded if false, the files stay for a later sandbox to remove: removing a
   *     placeholder now would lift a deny from a child that is still running
   */
  List<IOException> close(boolean treesEnded) {
    List<IOException> failures = new ArrayList<>(connections.run());
    if (treesEnded) {
      failures.addAll(files.run());
    }
    return failures;
  }
}

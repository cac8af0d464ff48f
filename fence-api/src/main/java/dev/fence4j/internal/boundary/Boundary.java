package dev.fence4j.internal.boundary;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Mode;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostPattern;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.internal.policy.ResolvedFiles.Protected;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.spi.SessionHosts;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Relay;
import dev.fence4j.spi.Resolver;
import dev.fence4j.spi.Wrapping.CommandServer;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A policy that has been prepared once, so that commands can start in it. It owns what they share:
 * the temporary folder, the proxy and the placeholders. Thread-safe once it is open.
 */
public final class Boundary {
  private final BoundarySpec spec;
  private final SelectedBackend backend;
  private final State state;

  /** Takes the proxy's events. */
  public final EventLog log;

  private final Optional<SessionHosts> session;
  private final LiveHosts hosts;
  private final Steps connections;
  private final Steps files;
  private Optional<SocketAddress> proxy = Optional.empty();
  private Optional<X509Certificate> authority = Optional.empty();
  private final Map<String, Integer> redirects = new HashMap<>();
  private volatile boolean holdsPlaceholders;

  /** Makes nothing yet. Call {@link #close} even if {@link #open} fails. */
  public Boundary(
      SelectedBackend backend, Consumer<Event> listener, Optional<SessionHosts> session) {
    spec = backend.spec();
    this.backend = backend;
    this.session = session;
    hosts =
        session.map(SessionHosts::hosts).orElseGet(() -> new LiveHosts(spec.resolved().hosts()));
    state = spec.context().state();
    log = newLog(spec.folder(), listener);
    connections = new Steps(spec.id());
    files = new Steps(spec.id());
  }

  /** A log for the command that has this folder. */
  public EventLog newLog(Path folder, Consumer<Event> listener) {
    Mode mode = spec.policy().mode();
    Set<Path> mixed = mode == Mode.MONITOR ? spec.resolved().files().foldersAboveRules() : Set.of();
    return new EventLog(state.launchId(folder), mode, listener, mixed);
  }

  /** Makes the boundary's folders and starts its proxy. */
  public void open() throws IOException {
    // Added first, so that it runs last: the ledger needs room, and the child may have filled the
    // disk.
    files.add("release any placeholders", this::releasePlaceholders);
    files.add("remove " + spec.folder(), () -> Trees.delete(spec.folder()));
    state.create(spec.folder());
    Files.createDirectory(spec.temporaryFolder(), Trees.PRIVATE_FOLDER);
    spec.makePrivateHome();
    if (backend.proxy().isPresent()) {
      try {
        proxy = Optional.of(startProxy(backend.proxy().get()));
      } catch (FenceException e) {
        if (!backend.proxyOnlyNamesHosts()) {
          throw e;
        }
        Log.debug(spec.id(), "no proxy will name the refused hosts:", e.problem());
      }
    }
  }

  private SocketAddress startProxy(ProxyProvider provider) throws FenceException {
    try {
      ProxyProvider.Session running =
          provider.open(
              new ProxyRequest(
                  spec.resolved().hosts(),
                  spec.resolved().http(),
                  ProxyRouting.listenAddress(backend),
                  spec.policy().mode(),
                  log::event,
                  log::callerAt,
                  Resolver.system(),
                  spec.context().environment(),
                  Optional.of(spec.id()),
                  session));
      connections.add("stop the proxy", running);
      Log.debug(spec.id(), "the proxy listens on", running.address());
      authority = running.authority();
      for (HostPattern entry : ProxyRouting.redirected(backend)) {
        Endpoint target = Endpoint.parse(entry.toString());
        redirects.put(target.toString(), running.listenFor(target).getPort());
      }
      return running.address();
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

  /** The relays that these rules need. */
  public List<Relay> relays(HostRules rules) {
    return routing(rules).map(ProxyRouting::relays).orElse(List.of());
  }

  private Optional<ProxyRouting> routing(HostRules rules) {
    return proxy.map(address -> ProxyRouting.to(address, backend, rules).with(redirects));
  }

  /**
   * Has the backend render a command, or a session's server.
   *
   * @param folder the boundary's own, or for a session's command a new one, since backends give
   *     their files fixed names. It must exist.
   */
  public LaunchPlan render(ResolvedCommand command, Purpose purpose, Path folder)
      throws IOException {
    LaunchPlan plan = render(command, purpose, folder, Optional.empty());
    // After rendering, so that a policy which the backend refuses leaves the user's folders alone.
    holdPlaceholders();
    return plan;
  }

  /** Renders a command for the session's server. Its folder need not exist. */
  public LaunchPlan join(ResolvedCommand command, CommandServer server, Path folder)
      throws IOException {
    return render(command, Purpose.SESSION_COMMAND, folder, Optional.of(server));
  }

  private LaunchPlan render(
      ResolvedCommand command, Purpose purpose, Path folder, Optional<CommandServer> joined)
      throws IOException {
    Placement placement = new Placement(purpose, folder, hosts, routing(hosts.get()), joined);
    LaunchPlan plan = new LaunchPlan(backend, placement, command);
    plan.trace();
    HiddenGitSettings.write(spec, plan.request);
    if (authority.isPresent()) {
      TrustFiles.write(spec, plan.request.environment(), authority.get());
    }
    return plan;
  }

  private synchronized void holdPlaceholders() throws IOException {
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
   * @param own what was set up in the boundary's own folder
   * @param treesEnded if false, the files stay for a later sandbox to remove: removing a
   *     placeholder now would lift a deny from a child that is still running
   */
  public List<IOException> close(WrapperSetup own, boolean treesEnded) {
    List<IOException> failures = new ArrayList<>(own.close(treesEnded));
    failures.addAll(connections.run());
    if (treesEnded) {
      failures.addAll(files.run());
    }
    return failures;
  }
}

package dev.fence4j;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.spi.ExtendedFence;
import dev.fence4j.internal.spi.ProxyProvider;
import dev.fence4j.internal.spi.ProxyRequest;
import dev.fence4j.internal.state.State;
import dev.fence4j.internal.util.Log;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.spi.Companion;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.ProxyRoute;
import dev.fence4j.spi.Resolver;
import dev.fence4j.spi.Wrapping;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Every side effect that a launch needs before it is spawned, each with its undoing. */
final class Setup {
  final Instant started = Instant.now();

  private final Draft draft;
  private final EventLog log;
  private final Deque<Closeable> connections = new ArrayDeque<>();
  private final Deque<Closeable> files = new ArrayDeque<>();
  private final Wrapping wrapping;
  private final Plan plan;
  private final Control control;

  /** Sets the launch up, or undoes what it had done and throws. */
  Setup(Draft draft, Choice choice, Providers providers, Consumer<Event> listener)
      throws FenceException {
    this.draft = draft;
    Mode mode = draft.policy().mode();
    Set<Path> mixed = mode == Mode.MONITOR ? draft.files().foldersAboveRules() : Set.of();
    log = new EventLog(draft.launchId(), mode, listener, new Shortfall(mixed));
    State state = draft.host().state();
    boolean complete = false;
    try {
      files.push(() -> Trees.delete(draft.folder()));
      state.create(draft.folder());
      Files.createDirectory(draft.temporaryFolder(), Trees.PRIVATE_FOLDER);
      Optional<SocketAddress> proxy = proxyAddress(draft, choice, providers);
      if (proxy.isPresent()) {
        proxy = Optional.of(startProxy(providers.egress(), proxy.get()));
      }
      Request request = request(draft, choice, proxy);
      wrapping = choice.fence().wrap(request);
      plan = new Plan(request, choice, wrapping, Warnings.of(request, choice, wrapping));
      if (choice.fence().needsPlaceholders()
          && draft.policy().mode() == Mode.ENFORCE
          && !draft.files().protectedPaths().isEmpty()) {
        // After the launch's folder: the ledger needs room, and the child may have taken it all.
        files.addLast(() -> state.placeholders().release(draft.launchId()));
        state.placeholders().hold(draft.launchId(), draft.files().protectedPaths());
      }
      for (GeneratedFile file : wrapping.files()) {
        Files.write(own(file.path()), file.content(), CREATE_NEW);
      }
      if (!request.watch()) {
        log.watching(Watching.OFF);
      }
      for (Companion companion : wrapping.companions()) {
        connections.push(companion.start(log));
      }
      Optional<Path> socket = wrapping.controlSocket();
      control = socket.isPresent() ? new SocketControl(own(socket.get())) : new SignalControl();
      connections.push(control);
      complete = true;
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw StateFiles.unusable(draft.folder(), e);
    } finally {
      if (!complete) {
        undo().forEach(e -> Log.warn("Clean-up failed: " + e));
      }
    }
  }

  /** Renders the launch without setting anything up. */
  static Plan preview(Draft draft, Choice choice, Providers providers) throws FenceException {
    Optional<SocketAddress> proxy = proxyAddress(draft, choice, providers);
    if (proxy.isPresent()) {
      providers.egress();
    }
    Request request = request(draft, choice, proxy);
    Wrapping wrapping = choice.fence().wrap(request);
    return new Plan(request, choice, wrapping, Warnings.of(request, choice, wrapping));
  }

  private static Request request(Draft draft, Choice choice, Optional<SocketAddress> proxy) {
    Optional<Route> route =
        proxy.map(address -> Route.to(address, proxyRoute(draft, choice), draft.hosts()));
    return new Request(draft, choice, route);
  }

  private static Optional<SocketAddress> proxyAddress(
      Draft draft, Choice choice, Providers providers) {
    if (!draft.needsProxy()
        || !choice.fence().enforces()
        || (choice.fence() instanceof ExtendedFence own
            && own.hasOwnProxy()
            && providers.lacksEgress())) {
      return Optional.empty();
    }
    return Optional.of(
        proxyRoute(draft, choice) == ProxyRoute.RELAY
            ? UnixDomainSocketAddress.of(draft.folder().resolve("proxy"))
            : Route.anyLoopbackPort());
  }

  private static ProxyRoute proxyRoute(Draft draft, Choice choice) {
    return choice.fence().proxyRoute(draft.policy().mode());
  }

  private SocketAddress startProxy(ProxyProvider egress, SocketAddress address)
      throws FenceException {
    try {
      ProxyProvider.Session session =
          egress.open(
              new ProxyRequest(
                  draft.hosts(),
                  address,
                  draft.policy().mode(),
                  log::event,
                  log::programOf,
                  Resolver.system(),
                  draft.host().environment(),
                  Optional.of(draft.launchId())));
      connections.push(session);
      return session.address();
    } catch (FenceException e) {
      throw e;
    } catch (IOException | RuntimeException | LinkageError e) {
      throw new FenceException(
          FenceException.PROXY_FAILED,
          "The proxy did not start: " + Text.printable(e.toString()),
          "Mend what the message names, or launch with no hosts listed.",
          e);
    }
  }

  private Path own(Path path) {
    if (!draft.folder().equals(path.getParent())) {
      throw new IllegalStateException(path + " is not directly in the launch's folder");
    }
    return path;
  }

  /** Tries every step, and returns the failures. */
  List<IOException> undo() {
    List<IOException> failures = new ArrayList<>();
    closeAll(connections, failures);
    closeAll(files, failures);
    return List.copyOf(failures);
  }

  /** Cuts the launch off, and leaves its files on record for a later sandbox to reap. */
  List<IOException> abandon(IOException reason) {
    List<IOException> failures = new ArrayList<>(List.of(reason));
    closeAll(connections, failures);
    return List.copyOf(failures);
  }

  private static void closeAll(Deque<Closeable> steps, List<IOException> failures) {
    while (!steps.isEmpty()) {
      try {
        steps.pop().close();
      } catch (IOException e) {
        failures.add(e);
      } catch (RuntimeException e) {
        failures.add(new IOException(e));
      }
    }
  }

  Command command() {
    return draft.command();
  }

  EventLog log() {
    return log;
  }

  Wrapping wrapping() {
    return wrapping;
  }

  Plan plan() {
    return plan;
  }

  Control control() {
    return control;
  }
}

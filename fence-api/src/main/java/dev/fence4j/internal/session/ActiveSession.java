package dev.fence4j.internal.session;

import static java.util.Objects.requireNonNullElse;

import dev.fence4j.Event;
import dev.fence4j.FenceException;
import dev.fence4j.Guarantee;
import dev.fence4j.Notice;
import dev.fence4j.internal.boundary.ActiveLaunch;
import dev.fence4j.internal.boundary.Boundary;
import dev.fence4j.internal.boundary.BoundarySpec;
import dev.fence4j.internal.boundary.LaunchPlan;
import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.ResolvedCommand;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.boundary.WrapperSetup;
import dev.fence4j.internal.events.EventLog;
import dev.fence4j.internal.host.ExtendedRequest.Purpose;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.internal.process.CommandSocket;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.process.Control;
import dev.fence4j.internal.process.RunningCommand;
import dev.fence4j.internal.process.Stoppable;
import dev.fence4j.internal.process.Threads;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.internal.spi.RemoteServer;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A session from its opening to its end. To its sandbox it is one launch, which ends when it is
 * stopped or its boundary dies. Thread-safe.
 */
public final class ActiveSession {
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(30);

  public final LaunchPlan plan;
  public final HostEditor hosts;

  /** Has the events that belong to no running command. */
  public final EventLog log;

  /** Stopping it ends the session. */
  public final RunningCommand life;

  private final SelectedBackend backend;
  private final CommandSpec defaults;
  private final Boundary boundary;
  private final SessionCommands commands = new SessionCommands();
  private final Optional<SessionServer> server;
  private final SessionPorts ports;
  private final CommandStarter starter;

  /** Shared while something is being started, so that the end never misses it. */
  private final ReadWriteLock starting = new ReentrantReadWriteLock();

  private volatile boolean ending;

  /** Why the boundary died, or null if it has not. */
  private volatile @Nullable String death;

  private volatile List<Notice> notices = List.of();

  /**
   * Prepares the boundary that the command would get, or undoes that and throws. Call it within
   * {@link Launches#whileOpen}.
   */
  public ActiveSession(
      SelectedBackend backend, ResolvedCommand first, Launches launches, Consumer<Event> listener)
      throws FenceException {
    this.backend = backend;
    defaults = first.spec();
    BoundarySpec spec = backend.spec();
    Threads threads = launches.threads;
    hosts = new HostEditor(backend, commands);
    boundary = new Boundary(backend, listener, Optional.of(hosts));
    log = boundary.log;
    log.routeWith(commands::route);
    WrapperSetup setup = new WrapperSetup(spec, spec.folder(), log);
    RunningCommand.Owner undo = treeEnded -> boundary.close(setup, treeEnded);
    LaunchPlan rendered =
        ActiveLaunch.orUndo(
            spec,
            undo,
            () -> {
              boundary.open();
              return boundary.render(first, Purpose.SESSION, spec.folder());
            });
    plan = rendered;
    if (rendered.wrapping.commandServer().isPresent()) {
      Control control =
          ActiveLaunch.orUndo(
              spec,
              undo,
              () -> {
                setup.guardRepositories(rendered, threads);
                return setup.prepare(rendered);
              });
      SessionReports reports =
          new SessionReports(spec.id(), spec.policy().limits(), commands, log, control);
      server = Optional.of(new SessionServer(rendered, defaults, control, reports, threads, undo));
    } else {
      server = Optional.empty();
    }
    ports = new SessionPorts(!rendered.wrapping.hasOwnLoopback(), this::portSockets, threads);
    starter =
        new CommandStarter(
            backend, boundary, setup, server, commands, hosts, threads, this::causeOf);
    life =
        new RunningCommand(
            spec.id(), defaults, new Ender(), threads, treeEnded -> cleanUp(setup, treeEnded));
    life.waitLongerWhile(setup::isReturningFiles);
    launches.track(rendered, life);
    server.ifPresent(running -> threads.execute(() -> watch(running)));
  }

  private List<PortSocket> portSockets() {
    return (server.isPresent() ? Stream.of(plan) : commands.plans())
        .flatMap(each -> each.wrapping.portSocket().stream())
        .map(PortSocket::new)
        .toList();
  }

  private void watch(SessionServer running) {
    died(running.awaitEnd());
    life.stop();
    life.finish();
  }

  private void died(String reason) {
    if (!ending && (death == null || !reason.isEmpty())) {
      death = reason;
    }
  }

  private List<IOException> cleanUp(WrapperSetup setup, boolean treeEnded) {
    Steps steps = new Steps(plan.request.launchId());
    steps.add("stop publishing ports", ports);
    List<IOException> failures = new ArrayList<>(steps.run());
    failures.addAll(boundary.close(setup, treeEnded));
    notices = setup.takeNotices(log);
    if (treeEnded) {
      server.ifPresent(SessionServer::awaitWrapper);
    }
    return failures;
  }

  /** What the last look at the repositories found. Empty until the session has ended. */
  public List<Notice> notices() {
    return notices;
  }

  /** Asks the command server, because the news of its death takes a moment to arrive. */
  public boolean isOpen() {
    if (!ending && death == null && server.isPresent() && !server.get().socket.isAlive()) {
      died("");
    }
    return !ending && death == null;
  }

  private FenceException ended() {
    if (server.isPresent() && server.get().reports.ranOutOfTime()) {
      return new FenceException(
          FenceException.SESSION_ENDED,
          "The session has used up its processor time.",
          "Open a new session, or raise limitCpuTime.");
    }
    Optional<FenceException> lost =
        server.flatMap(running -> running.remote).flatMap(RemoteServer::failure);
    if (lost.isPresent()) {
      return new FenceException(
          FenceException.SESSION_ENDED, lost.get().problem(), lost.get().remedy(), lost.get());
    }
    String reason = requireNonNullElse(death, "");
    return new FenceException(
        FenceException.SESSION_ENDED,
        "The session's boundary has died"
            + (reason.isEmpty()
                ? ", as it does when a command kills or stops every process."
                : ": " + Text.printable(reason)),
        "Open a new session. The temporary files and the background processes are gone.");
  }

  private void checkOpen() throws FenceException {
    if (death != null) {
      throw ended();
    } else if (ending) {
      throw new IllegalStateException("The session is closed");
    }
  }

  private <T> T whileOpen(boolean probe, Launches.Work<T> work) throws FenceException {
    if (probe) {
      isOpen();
    }
    checkOpen();
    starting.readLock().lock();
    try {
      checkOpen();
      return work.get();
    } catch (FenceException e) {
      throw !isOpen() && death != null ? ended() : e;
    } finally {
      starting.readLock().unlock();
    }
  }

  public Launches.Started start(CommandSpec command, boolean capture, Consumer<Event> listener)
      throws FenceException {
    // With no probe first: a start that fails asks the server then.
    return whileOpen(false, () -> starter.start(command.withDefaults(defaults), capture, listener));
  }

  public ActiveLaunch wrap(CommandSpec command, Consumer<Event> listener) throws FenceException {
    return whileOpen(true, () -> starter.wrap(command.withDefaults(defaults), listener));
  }

  /** Says so if the boundary's death is why a command was killed. */
  private Optional<IOException> causeOf(int exitCode) {
    return exitCode == CommandSocket.KILLED && !isOpen() && death != null
        ? Optional.of(ended())
        : Optional.empty();
  }

  public InetSocketAddress publish(int hostPort, int port) throws FenceException {
    return whileOpen(
        true,
        () -> {
          backend.require(Guarantee.PUBLISHED_PORTS, "publish");
          return ports.publish(hostPort, port, backend.spec().resolved().http());
        });
  }

  public List<Integer> listeningPorts(LaunchPlan command) throws FenceException {
    long number = Caller.numberOf(command.request.launchId());
    Optional<Path> socket = (server.isPresent() ? plan : command).wrapping.portSocket();
    return whileOpen(
        true, () -> socket.map(path -> new PortSocket(path).list(number)).orElse(List.of()));
  }

  public void unpublish(int port) throws FenceException {
    whileOpen(
        true,
        () -> {
          ports.unpublish(each -> each == port);
          return true;
        });
  }

  public boolean allowHost(String entry) throws FenceException {
    return whileOpen(true, () -> hosts.allow(entry, this::addRelays));
  }

  private void addRelays(HostRules now, HostRules next) throws FenceException {
    ports.addRelays(boundary.relays(now), boundary.relays(next));
  }

  public void denyHost(String entry) throws FenceException {
    whileOpen(
        true,
        () -> {
          hosts.deny(entry);
          return true;
        });
  }

  public void askAboutHosts(HostEditor.Asker asker) throws FenceException {
    whileOpen(
        true,
        () -> {
          hosts.askWith(asker);
          return true;
        });
  }

  /** Ends the commands first, each with its own grace period, and then the boundary. */
  private final class Ender implements Stoppable {
    @Override
    public void terminate() {
      starting.writeLock().lock();
      try {
        ending = true;
      } finally {
        starting.writeLock().unlock();
      }
      commands.running().forEach(RunningCommand::stop);
    }

    @Override
    public void kill() {
      // Each command is killed when its own grace period is over.
    }

    @Override
    public boolean awaitEnd(Duration timeout) throws IOException {
      // Another thread's stop may not have got this far.
      terminate();
      List<RunningCommand> last = commands.running();
      last.forEach(RunningCommand::finish);
      CompletableFuture<?>[] outputs =
          last.stream().map(each -> each.delivered).toArray(CompletableFuture<?>[]::new);
      var unused = CompletableFuture.allOf(outputs).thenRun(() -> life.delivered.complete(true));
      if (server.isEmpty()) {
        return last.stream().allMatch(RunningCommand::isClean);
      }
      server.get().control.kill();
      return server.get().control.awaitEnd(KILL_TIMEOUT);
    }
  }
}

package dev.fence4j;

import static java.util.Objects.requireNonNull;

import dev.fence4j.internal.boundary.Launches;
import dev.fence4j.internal.boundary.Listeners;
import dev.fence4j.internal.boundary.ResolvedCommand;
import dev.fence4j.internal.boundary.SelectedBackend;
import dev.fence4j.internal.session.ActiveSession;
import dev.fence4j.internal.util.Log;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * One boundary in which many commands run, one after another or side by side. They share the
 * temporary folders, loopback, Unix sockets and the proxy, and can see and signal each other. What
 * a command leaves in the background lives until the session closes. Thread-safe.
 *
 * <pre>{@code
 * try (Session session = sandbox.openSession(policy)) {
 *   session.start(Command.shell("npm run dev").withDirectory(project));
 *   InetSocketAddress preview = session.publish(5173);
 *   Outcome tests = session.run(Command.shell("npm test").withDirectory(project));
 * }
 * }</pre>
 *
 * <p>A backend that lacks {@link Guarantee#SHARED_SESSION} starts each command apart. If the
 * boundary dies, each call throws a {@link FenceException} with the code {@link
 * FenceException#SESSION_ENDED}. Once the session is closed, each throws {@link
 * IllegalStateException}.
 */
public final class Session implements AutoCloseable {
  private static final int MAX_PORT = 65_535;

  private final Launches launches;
  private final Listeners listeners;
  private final ActiveSession live;
  private final Plan plan;

  Session(SelectedBackend backend, ResolvedCommand defaults, Launches launches)
      throws FenceException {
    this.launches = launches;
    listeners = new Listeners(launches);
    live = new ActiveSession(backend, defaults, launches, listeners::event);
    plan = new Plan(live.plan);
  }

  /** The boundary, as it was opened. Each command has a plan of its own. */
  public Plan plan() {
    return plan;
  }

  /**
   * Runs a command to its end, as {@link Sandbox#run} does. It does not wait for what the command
   * leaves in the background, whose later output is dropped.
   *
   * @throws InterruptedException after the command's tree has been killed
   */
  public Outcome run(Command command) throws FenceException, InterruptedException {
    return FencedProcess.runToEnd(() -> start(command, true));
  }

  /** Starts a command, and returns once it runs. Destroying it ends its tree and no other. */
  public FencedProcess start(Command command) throws FenceException {
    return start(command, false);
  }

  private FencedProcess start(Command command, boolean capture) throws FenceException {
    return new FencedProcess(
        listeners.start(command.listener(), events -> live.start(command.spec(), capture, events)));
  }

  /** Prepares a command for another spawner, as {@link Sandbox#wrap} does. */
  public Launch wrap(Command command) throws FenceException {
    return new Launch(
        listeners.wrap(command.listener(), events -> live.wrap(command.spec(), events)));
  }

  /** As {@link #publish(int, int)}, at any free port of the host's. */
  public InetSocketAddress publish(int port) throws FenceException {
    return publish(0, port);
  }

  /**
   * Carries connections from a port of 127.0.0.1 to a server on the session's loopback, IPv4 or
   * IPv6. While no server listens there, they are reset.
   *
   * @param hostPort 0 for any that is free
   * @return where the host's clients connect
   */
  public InetSocketAddress publish(int hostPort, int port) throws FenceException {
    return live.publish(hostPort == 0 ? 0 : checked(hostPort), checked(port));
  }

  /**
   * The TCP ports on which a command of this session listens now, itself or through a process that
   * it started. Only the backends on Linux can tell; on others it is empty.
   */
  public List<Integer> listeningPorts(Plan command) throws FenceException {
    return live.listeningPorts(command.plan);
  }

  /** Undoes each {@code publish} of this port of the session's, and resets its connections. */
  public void unpublish(int port) throws FenceException {
    live.unpublish(checked(port));
  }

  private static int checked(int port) {
    if (port < 1 || port > MAX_PORT) {
      throw new IllegalArgumentException("Invalid port " + port + ": give 1 to " + MAX_PORT);
    }
    return port;
  }

  /**
   * Allows a host from now on, in the form of {@link Policy.Builder#allowHost}, for running
   * commands too. It takes back a {@link #denyHost} of the same entry, and never a deny of the
   * policy's.
   *
   * @return false if a deny covers the whole entry, so that nothing has changed
   */
  public boolean allowHost(String host) throws FenceException {
    return live.allowHost(host);
  }

  /** Refuses a host from now on, and returns once the open connections to it are closed. */
  public void denyHost(String host) throws FenceException {
    live.denyHost(host);
  }

  /**
   * From now on, asks about each host that no rule names, in place of refusing it. The function is
   * called once for each host, on a thread of Fence's, and anything but {@code true} refuses. The
   * request waits for up to a minute. A yes does not open a private or a loopback address.
   */
  public void askAboutHosts(Function<HostQuestion, CompletionStage<Boolean>> decider)
      throws FenceException {
    requireNonNull(decider);
    live.askAboutHosts((target, command) -> decider.apply(new HostQuestion(target, command)));
  }

  /** Each change to the host rules so far, oldest first. */
  public List<HostChange> hostChanges() {
    return live.hosts.changes();
  }

  /** Tells the listener of all commands from now on, and of their background processes' events. */
  public void addListener(CommandListener listener) {
    listeners.add(new Command.ListenerView(requireNonNull(listener)));
  }

  /** The refusals that no outcome has: those of processes that outlived their command. */
  public List<Event> refusals() {
    return live.log.refusals();
  }

  /** As {@link Outcome#advice}, for {@link #refusals}. */
  public List<Advice> advice() {
    return Advice.of(live.plan.explain(refusals(), false).explanations());
  }

  /**
   * What was done to the workspaces' repositories when the session ended, after the last command's
   * {@link Outcome#notices}. Empty until then.
   */
  public List<Notice> notices() {
    return live.notices();
  }

  /** As {@link Outcome#failures}, for the session's own clean-up. Empty until it has ended. */
  public List<IOException> failures() {
    return live.life.failures();
  }

  /** False once the session has been closed or stopped, or its boundary has died. */
  public boolean isOpen() {
    return live.isOpen();
  }

  /**
   * Stops the running commands (TERM, the grace period, then the kill), kills the background
   * processes, and returns once everything is cleaned up.
   */
  @Override
  public void close() {
    launches.stop(List.of(live.plan));
    listeners.close();
    failures().forEach(e -> Log.warn("A session's clean-up failed: " + e));
  }
}

package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.EPERM;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.LiveHosts;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.linux.supervisor.enforce.Connector;
import dev.fence4j.linux.supervisor.enforce.Datagrams;
import dev.fence4j.linux.supervisor.enforce.Destinations;
import dev.fence4j.linux.supervisor.enforce.Destinations.Destination;
import dev.fence4j.linux.supervisor.enforce.HeldSockets;
import dev.fence4j.linux.supervisor.enforce.ListedConnections;
import dev.fence4j.linux.supervisor.enforce.ListedPorts;
import dev.fence4j.linux.supervisor.enforce.OwnListeners;
import dev.fence4j.linux.supervisor.enforce.ProcessGate;
import dev.fence4j.linux.supervisor.enforce.SocketGate;
import dev.fence4j.linux.supervisor.enforce.Verdict;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.report.MissedServices;
import dev.fence4j.linux.supervisor.report.Reporter;
import dev.fence4j.spi.WrapRequest;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Answers the calls that one launch's broker forwards. For each it gets a verdict, reports it, and
 * then answers.
 */
final class Dispatcher implements AutoCloseable {
  private final SupervisorConfig config;
  private final Reporter reporter;
  private final OwnListeners own;
  private final Destinations destinations;
  private final ListedPorts listedPorts;
  private final HeldSockets held;
  private final Connector connector = new Connector();
  private final Datagrams datagrams;
  private final Optional<ListedConnections> listed;
  private final SocketGate sockets;
  private final ProcessGate processes;
  private final Lookups lookups;
  private final MissedServices missed;

  Dispatcher(
      SupervisorConfig config,
      WrapRequest request,
      EffectiveAccess access,
      Reporter reporter,
      ProcessTree tree,
      SocketTable table) {
    this.config = config;
    this.reporter = reporter;
    Names names = new Names(request.charset());
    own = new OwnListeners(table, tree.reaper());
    LiveHosts hosts = ExtendedRequest.hostsOf(request);
    destinations = new Destinations(config, request, hosts, own, access, names);
    listedPorts = new ListedPorts(config, request, destinations);
    held = new HeldSockets(tree);
    datagrams = new Datagrams(held, table);
    boolean mayBeDenied = ExtendedRequest.purposeOf(request) == ExtendedRequest.Purpose.SESSION;
    listed =
        mayBeDenied ? Optional.of(new ListedConnections(destinations, tree)) : Optional.empty();
    // Native calls are made on the supervisor's threads, which unbind the library when they end.
    listed.ifPresent(
        open ->
            hosts.follow(
                () -> CompletableFuture.runAsync(open::sweep, NativeThreads::execute).join()));
    sockets =
        new SocketGate(
            config, held, own, connector, datagrams, listed, ExtendedRequest.httpRulesOf(request));
    processes = new ProcessGate(tree);
    lookups = new Lookups(config, datagrams, reporter);
    missed = new MissedServices(table, reporter);
    if (config.watch() && request.proxy().orElse(null) instanceof InetSocketAddress proxy) {
      reporter.identifyClients(table, proxy);
    }
  }

  void answer(Call call) {
    boolean decides = config.decides(call.syscall);
    Verdict verdict;
    try {
      verdict = lookups.divert(call) ? Verdict.SUCCEED : decides ? decide(call) : watch(call);
    } catch (Errno e) {
      verdict = Verdict.finish(e.number, null);
    } catch (RuntimeException e) {
      // The child chose the input, and one call that is misread must not end all the others.
      reporter.status(Watching.partial("the supervisor could not read a call: " + e));
      verdict = decides ? Verdict.finish(EPERM, null) : Verdict.PROCEED;
    }
    if (verdict.action() == Verdict.Action.PROCEED) {
      call.proceed();
    } else if (verdict.action() == Verdict.Action.FINISH) {
      call.finish(verdict.errno(), verdict.result());
    }
  }

  /** For a call that only the supervisor confines. If anything goes wrong, the call fails. */
  private Verdict decide(Call call) throws Errno {
    if (config.guard() == Guard.ALL) {
      // The broker made this Unix socket, and now leaves it to us.
      Optional<Descriptor> given = call.copyOfSocket();
      if (given.isPresent()) {
        held.hold(call.socketInode(), given.get(), call.socketLink());
      }
    }
    boolean sends = SupervisorConfig.SENDS.contains(call.syscall);
    Optional<Verdict> onDatagram =
        config.confinesLoopback() && (sends || call.syscall == Syscall.CONNECT)
            ? datagrams.judge(call, (to, data) -> lookups.noteSend(call, to, data))
            : Optional.empty();
    if (sends || onDatagram.isPresent()) {
      // Every UDP socket is mute, so a send that is let through reaches no new address.
      return report(call, Event.CONNECT, onDatagram.orElse(Verdict.PROCEED));
    }
    switch (call.syscall) {
      case SOCKET -> sockets.giveSocket(call);
      case CONNECT -> {
        Address to = call.address();
        if (isRefusedByHost(call, to)) {
          return Verdict.finish(ECONNREFUSED, null);
        }
        sockets.connect(call, judgeConnection(call, to), call::finish);
      }
      case BIND -> {
        return sockets.bind(call);
      }
      case LISTEN -> {
        return sockets.listen(call);
      }
      default -> {
        return report(call, Event.SIGNAL, processes.judge(call));
      }
    }
    return Verdict.HANDLED;
  }

  /** For a call that the kernel confines. If anything goes wrong, the kernel runs it. */
  private Verdict watch(Call call) {
    try {
      if (call.syscall == Syscall.LISTEN) {
        own.add(call.socketInode());
      } else if (call.syscall == Syscall.SENDTO) {
        lookups.noteSend(call, call.address(), call.query());
        judgeAddress(call, call.address()).close();
      } else {
        judgeConnection(call, call.address()).close();
        return isRefusedByHost(call, call.address())
            ? Verdict.finish(ECONNREFUSED, null)
            : Verdict.PROCEED;
      }
    } catch (Errno leftToTheKernel) {
      // A refusal has been reported by now.
    }
    return Verdict.PROCEED;
  }

  private Verdict report(Call call, String operation, Verdict verdict) {
    if (verdict.target() != null) {
      reporter.report(call, operation, verdict.target(), verdict.errno() == 0);
    }
    return verdict;
  }

  /** Whether the call connects to a listed port of the host at which nothing listens. */
  private boolean isRefusedByHost(Call call, Address to) {
    try {
      Optional<Endpoint> idle = listedPorts.withoutListener(to);
      return idle.isPresent() && sockets.startsTcp(call) && listedPorts.isRefused(idle.get());
    } catch (Errno cannotTell) {
      return false;
    }
  }

  private Destination judgeConnection(Call call, Address to) throws Errno {
    if (config.watch() && destinations.isProxy(to)) {
      reporter.noteClient(call);
    } else if (config.watch() && config.hasOwnLoopback()) {
      missed.note(call, to);
    }
    return judgeAddress(call, to);
  }

  /** Reports the verdict on an address, and throws if it is a refusal. */
  private Destination judgeAddress(Call call, Address to) throws Errno {
    Destination destination = destinations.judge(call, to);
    try {
      int errno =
          report(call, to.isIp() ? Event.CONNECT : Event.SOCKET, destination.verdict()).errno();
      if (errno != 0) {
        throw new Errno(errno);
      }
      return destination;
    } catch (Errno | RuntimeException e) {
      destination.close();
      throw e;
    }
  }

  boolean holdsSockets() {
    return !held.isEmpty()
        || lookups.holdsSockets()
        || !listed.map(ListedConnections::isEmpty).orElse(true);
  }

  /** Delivers the refusals that are held back. Any thread may call it. */
  void catchUp() {
    missed.catchUp();
  }

  void sweep() {
    lookups.sweep();
    held.sweep();
    listed.ifPresent(ListedConnections::sweep);
  }

  @Override
  public void close() {
    try (held;
        lookups;
        missed) {
      listed.ifPresent(ListedConnections::close);
      connector.close();
    }
  }
}

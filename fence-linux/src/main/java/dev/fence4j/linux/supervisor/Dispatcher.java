package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.EPERM;

import dev.fence4j.Event;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.Destinations.Permit;
import dev.fence4j.linux.supervisor.FileCalls.Operand;
import dev.fence4j.linux.supervisor.FileCalls.Use;
import dev.fence4j.linux.supervisor.Lookups.Found;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.Observer;
import dev.fence4j.spi.WrapRequest;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** Gives each of one launch's calls its answer: that of a gate, or else the kernel's own. */
final class Dispatcher implements AutoCloseable {
  private final SupervisorConfig config;
  private final Reporter reporter;
  private final OwnListeners own;
  private final Destinations destinations;
  private final ListedPorts listedPorts;
  private final Clients clients;
  private final HeldSockets held;
  private final Connector connector = new Connector();
  private final JvmAttach attach;
  private final SocketMaker maker;
  private final SocketGate sockets;
  private final MetadataGate metadata;
  private final ProcessGate processes;
  private final FileWatcher files;
  private final OpenOnBehalf opener;
  private boolean pastLauncher;

  Dispatcher(Supervisor launch, Observer observer, ProcessTree tree, SocketTable table) {
    config = launch.config();
    WrapRequest request = launch.request();
    EffectiveAccess access = launch.access();
    Names names = new Names(request.charset());
    reporter = new Reporter(observer, config, names);
    own = new OwnListeners(table);
    destinations = new Destinations(config, request, own, access, names, reporter);
    listedPorts = new ListedPorts(config, request, destinations);
    clients = new Clients(table);
    held = new HeldSockets(tree);
    attach = new JvmAttach(access);
    maker = new SocketMaker(held, config.openNetwork());
    sockets = new SocketGate(config, held, own, connector, attach);
    metadata = new MetadataGate(access, attach, names, reporter);
    processes = new ProcessGate(tree, reporter);
    files = new FileWatcher(access, names, reporter);
    opener = new OpenOnBehalf(access, names, tree);
    if (config.watch() && request.proxy().orElse(null) instanceof InetSocketAddress proxy) {
      observer.identifyClients(client -> clients.programAt(client, proxy));
    }
  }

  void answer(Call call) {
    try {
      decideOrWatch(call);
    } catch (RuntimeException e) {
      // The child chose the input, and one call that we misread must not end all the others.
      reporter.missed("the supervisor could not read a call: " + e);
      if (config.decides(call.syscall)) {
        call.finish(EPERM);
      } else {
        call.proceed();
      }
    }
  }

  private void decideOrWatch(Call call) {
    if (config.decides(call.syscall)) {
      try {
        decide(call);
      } catch (Errno e) {
        call.finish(e.number);
      }
      return;
    }
    boolean answered = false;
    try {
      answered = watch(call);
    } catch (Errno e) {
      // The launcher's own exec is hidden, like the rest of it.
      if (pastLauncher && call.isHidden()) {
        reporter.missed("a process of the launch cannot be inspected");
      }
    }
    if (call.syscall == Syscall.EXECVE || call.syscall == Syscall.EXECVEAT) {
      reporter.forgetPrograms();
    }
    pastLauncher |= call.syscall != Syscall.EXECVE;
    if (!answered) {
      call.proceed();
    }
  }

  private void decide(Call call) throws Errno {
    switch (call.syscall) {
      case SOCKET -> maker.answer(call);
      case BIND -> sockets.bind(call);
      case LISTEN -> sockets.listen(call);
      case CONNECT -> {
        Address to = Address.read(call, 1);
        if (!refusedByHost(call, to)) {
          sockets.connect(call, judge(call, to));
        }
      }
      case IOCTL -> opener.answerPeerRequest(call);
      default -> {
        if (SupervisorConfig.METADATA.contains(call.syscall) || call.syscall == Syscall.TRUNCATE) {
          metadata.answer(call);
        } else {
          processes.answer(call);
        }
      }
    }
  }

  /** Answers a connection to a listed port at which nothing listens; returns whether it has. */
  private boolean refusedByHost(Call call, Address to) {
    try {
      Optional<Endpoint> idle = listedPorts.withoutListener(to);
      if (idle.isEmpty() || !sockets.startsTcp(call) || !listedPorts.isRefused(idle.get())) {
        return false;
      }
    } catch (Errno cannotTell) {
      return false;
    }
    call.finish(ECONNREFUSED);
    return true;
  }

  private Permit judge(Call call, Address to) throws Errno {
    if (config.watch() && destinations.isProxy(to)) {
      int inode = call.socketInode();
      reporter.programOf(call).ifPresent(program -> clients.note(inode, program));
    }
    return destinations.judge(call, to);
  }

  /** Returns whether it has answered the call. */
  private boolean watch(Call call) throws Errno {
    switch (call.syscall) {
      case LISTEN -> own.add(call.socketInode());
      case CONNECT -> {
        Address to = Address.read(call, 1);
        judge(call, to).close();
        return refusedByHost(call, to);
      }
      case SENDTO -> destinations.judge(call, Address.read(call, 4)).close();
      default -> {
        return watchFiles(call);
      }
    }
    return false;
  }

  private boolean watchFiles(Call call) throws Errno {
    List<Operand> operands = FileCalls.of(call);
    boolean guarding = config.guard() == Guard.ALL;
    boolean opens = guarding && SupervisorConfig.OPENS.contains(call.syscall);
    for (Operand operand : operands) {
      if (guarding && operand.use() == Use.REMOVE && operands.size() == 2) {
        if (attach.renamed(call, operands)) {
          return true;
        }
      } else if (opens && opener.openedTerminal(call, nameOf(call, operand))) {
        return true;
      } else if (config.monitor() && isOwnTerminal(call, operand)) {
        // No rule covers it, and one for its folder would open the person's terminals.
        reporter.report(
            call,
            operand.use() == Use.READ ? Event.READ : Event.WRITE,
            nameOf(call, operand),
            true);
        return false;
      }
      Found found = files.watch(call, operand);
      if (found == null) {
        // The call fails here, so its other operand is not refused.
        return false;
      } else if (opens && operand.use() == Use.READ && opener.openedToRead(call, found.path())) {
        return true;
      }
    }
    return false;
  }

  private boolean isOwnTerminal(Call call, Operand operand) throws Errno {
    return SupervisorConfig.OPENS.contains(call.syscall)
        && opener.isOwnTerminal(nameOf(call, operand));
  }

  /** As it was spelt, but /dev/stderr and the like by what they stand for. */
  private static String nameOf(Call call, Operand operand) throws Errno {
    return call.holds(operand.place())
        ? call.spell(operand.place())
        : operand.place().throughLink();
  }

  boolean holdsSockets() {
    return !held.isEmpty();
  }

  void sweep() {
    held.sweep();
  }

  @Override
  public void close() {
    try (held;
        attach) {
      connector.close();
    }
  }
}

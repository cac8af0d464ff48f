package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.EPERM;

import dev.fence4j.Event;
import dev.fence4j.Watching;
import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.net.HostRules;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.PathResolver.Found;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.linux.supervisor.enforce.Connector;
import dev.fence4j.linux.supervisor.enforce.Destinations;
import dev.fence4j.linux.supervisor.enforce.Destinations.Destination;
import dev.fence4j.linux.supervisor.enforce.HeldSockets;
import dev.fence4j.linux.supervisor.enforce.JvmAttach;
import dev.fence4j.linux.supervisor.enforce.ListedPorts;
import dev.fence4j.linux.supervisor.enforce.MetadataGate;
import dev.fence4j.linux.supervisor.enforce.OpenOnBehalf;
import dev.fence4j.linux.supervisor.enforce.OwnListeners;
import dev.fence4j.linux.supervisor.enforce.ProcessGate;
import dev.fence4j.linux.supervisor.enforce.SocketGate;
import dev.fence4j.linux.supervisor.enforce.Verdict;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.FileCalls;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Operand;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Use;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.report.FileReporter;
import dev.fence4j.linux.supervisor.report.Reporter;
import dev.fence4j.spi.WrapRequest;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** Answers one launch's trapped calls. For each it gets a verdict, reports it, and then answers. */
final class Dispatcher implements AutoCloseable {
  private final SupervisorConfig config;
  private final Reporter reporter;
  private final OwnListeners own;
  private final Destinations destinations;
  private final ListedPorts listedPorts;
  private final HeldSockets held;
  private final Connector connector = new Connector();
  private final JvmAttach attach;
  private final SocketGate sockets;
  private final MetadataGate metadata;
  private final ProcessGate processes;
  private final PathResolver paths = new PathResolver();
  private final FileReporter files;
  private final OpenOnBehalf opener;
  private boolean pastLauncher;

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
    own = new OwnListeners(table);
    HostRules hosts = HostRules.parse(request.allowedHosts(), request.deniedHosts());
    destinations = new Destinations(config, request, hosts, own, access, names);
    listedPorts = new ListedPorts(config, request, destinations);
    held = new HeldSockets(tree);
    attach = new JvmAttach(access);
    sockets = new SocketGate(config, held, own, connector, attach);
    metadata = new MetadataGate(access, attach, names);
    processes = new ProcessGate(tree);
    files = new FileReporter(access, names, reporter);
    opener = new OpenOnBehalf(access, names, tree);
    if (config.watch() && request.proxy().orElse(null) instanceof InetSocketAddress proxy) {
      reporter.identifyClients(table, proxy);
    }
  }

  void answer(Call call) {
    boolean decides = config.decides(call.syscall);
    Verdict verdict;
    try {
      verdict = decides ? decide(call) : watch(call);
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
      call.finish(verdict.errno());
    }
  }

  /** For a call that only the supervisor confines. If anything goes wrong, the call fails. */
  private Verdict decide(Call call) throws Errno {
    switch (call.syscall) {
      case SOCKET -> sockets.giveSocket(call);
      case IOCTL -> opener.givePeerTerminal(call);
      case CONNECT -> {
        Address to = Address.read(call, 1);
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
        return SupervisorConfig.METADATA.contains(call.syscall) || call.syscall == Syscall.TRUNCATE
            ? report(call, Event.WRITE, metadata.judge(call))
            : report(call, Event.SIGNAL, processes.judge(call));
      }
    }
    return Verdict.HANDLED;
  }

  /** For a call that the kernel confines. If anything goes wrong, the kernel runs it. */
  private Verdict watch(Call call) {
    Verdict verdict = Verdict.PROCEED;
    try {
      switch (call.syscall) {
        case LISTEN -> own.add(call.socketInode());
        case CONNECT -> {
          Address to = Address.read(call, 1);
          judgeConnection(call, to).close();
          verdict = isRefusedByHost(call, to) ? Verdict.finish(ECONNREFUSED, null) : verdict;
        }
        case SENDTO -> judgeAddress(call, Address.read(call, 4)).close();
        default -> verdict = watchFiles(call);
      }
    } catch (Errno e) {
      // The launcher cannot be inspected either, which is no loss when it runs the command.
      if (pastLauncher && call.isHidden()) {
        reporter.status(Watching.partial("a process of the launch cannot be inspected"));
      }
    }
    if (call.syscall == Syscall.EXECVE || call.syscall == Syscall.EXECVEAT) {
      reporter.forgetPrograms();
    }
    pastLauncher |= call.syscall != Syscall.EXECVE;
    return verdict;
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

  private Verdict watchFiles(Call call) throws Errno {
    List<Operand> operands = FileCalls.of(call);
    boolean guarding = config.guard() == Guard.ALL;
    boolean opens = guarding && SupervisorConfig.OPENS.contains(call.syscall);
    for (Operand operand : operands) {
      if (guarding && operand.use() == Use.REMOVE && operands.size() == 2) {
        if (attach.renamed(operands)) {
          return Verdict.SUCCEED;
        }
      } else if (opens && opener.openedTerminal(call, nameOf(call, operand))) {
        return Verdict.HANDLED;
      } else if (config.monitor() && isOwnTerminal(call, operand)) {
        // No rule covers it, and a rule for its folder would open the user's own terminals.
        String operation = operand.use() == Use.READ ? Event.READ : Event.WRITE;
        reporter.report(call, operation, nameOf(call, operand), true);
        break;
      }
      Found found = paths.find(call, operand);
      if (found == null) {
        // The call fails here, so its other operand is not refused.
        break;
      }
      files.report(call, found.path(), found.exists(), found.use());
      if (opens && operand.use() == Use.READ && opener.openedToRead(call, found.path())) {
        return Verdict.HANDLED;
      }
    }
    return Verdict.PROCEED;
  }

  private boolean isOwnTerminal(Call call, Operand operand) throws Errno {
    return SupervisorConfig.OPENS.contains(call.syscall)
        && opener.isOwnTerminal(nameOf(call, operand));
  }

  /** The path as the child gave it, except that /dev/stderr and the like are resolved. */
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

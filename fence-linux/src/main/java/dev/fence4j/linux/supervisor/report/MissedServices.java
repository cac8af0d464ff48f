package dev.fence4j.linux.supervisor.report;

import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.internal.spi.Caller;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Notices that a launch with its own loopback has tried a port at which only the host listens.
 *
 * <p>The command may instead be waiting for a server of its own. So an attempt is reported only
 * when someone asks, and is forgotten if a connection to that port finds a server first.
 * Thread-safe.
 */
public final class MissedServices implements AutoCloseable {
  private static final int LIMIT = 256;

  private record Attempt(Endpoint service, Caller caller) {}

  private final SocketTable own;
  private final Reporter reporter;
  private final Set<Attempt> unreported = new LinkedHashSet<>();

  public MissedServices(SocketTable own, Reporter reporter) {
    this.own = own;
    this.reporter = reporter;
  }

  /** Takes a {@code connect} that the kernel is about to run. */
  public void note(Call call, Address to) {
    if (!to.isIp() || to.port() == 0 || !to.destination().isLoopbackAddress()) {
      return;
    }
    try {
      if (own.hasTcpListener(to.port(), any -> true)) {
        forget(to.port());
      } else if (isTcp(call) && isServedByHost(to)) {
        Endpoint service = Endpoint.of(to.destination().getHostAddress(), to.port());
        add(new Attempt(service, reporter.callerOf(call)));
      }
    } catch (Errno cannotTell) {
      // Without evidence, no refusal is claimed.
    }
  }

  /** The C library connects UDP sockets to sort addresses, also those that a server will bind. */
  private static boolean isTcp(Call call) throws Errno {
    Optional<Descriptor> copy = call.copyOfSocket();
    if (copy.isEmpty()) {
      return false;
    }
    try (Descriptor socket = copy.get()) {
      return socket.protocol() == IPPROTO_TCP;
    }
  }

  private static boolean isServedByHost(Address to) throws Errno {
    try (SocketTable host = SocketTable.ofHost()) {
      return host.hasTcpListener(
          to.port(), ip -> ip.isAnyLocalAddress() || ip.equals(to.destination()));
    }
  }

  private synchronized void add(Attempt attempt) {
    if (unreported.size() < LIMIT) {
      unreported.add(attempt);
    }
  }

  private synchronized void forget(int port) {
    unreported.removeIf(attempt -> attempt.service().port() == port);
  }

  /** Reports the attempts so far. It makes no native call, so any thread may. */
  public synchronized void catchUp() {
    List<Attempt> taken = List.copyOf(unreported);
    unreported.clear();
    taken.forEach(each -> reporter.refusedConnection(each.caller(), each.service().toString()));
  }

  @Override
  public void close() {
    catchUp();
  }
}

package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AF_INET;
import static dev.fence4j.launcher.kernel.Abi.AF_UNSPEC;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EADDRINUSE;
import static dev.fence4j.launcher.kernel.Abi.EAFNOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.ECONNREFUSED;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ENETUNREACH;
import static dev.fence4j.launcher.kernel.Abi.EPERM;
import static dev.fence4j.launcher.kernel.Abi.EPIPE;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_UDP;
import static dev.fence4j.launcher.kernel.Abi.LOOPBACK_DEVICE;
import static dev.fence4j.launcher.kernel.Abi.O_NONBLOCK;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.internal.net.Endpoint;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.enforce.OwnListeners.Holder;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Datagram;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import dev.fence4j.linux.supervisor.kernel.SocketTable.IpSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Lets the child send UDP to itself on the host's loopback, and to nobody else. A datagram's
 * address is in memory, where the child could change it after a check. So the child's socket is
 * shut down for sending, and the supervisor sends a copy of each datagram from a second socket on
 * the same port.
 */
public final class Datagrams {
  private static final int SO_REUSEADDR = 2;
  private static final int SO_BINDTOIFINDEX = 62;
  private static final int SHUT_WR = 1;
  private static final int EDESTADDRREQ = 89;

  private final HeldSockets held;
  private final SocketTable table;

  /** The sockets that are bound to every address and to a port of their choice. */
  private final Set<Integer> onEveryAddress = new HashSet<>();

  private boolean provedMute;

  public Datagrams(HeldSockets held, SocketTable table) {
    this.held = held;
    this.table = table;
  }

  /** Only a capability or a disconnect undoes this, so no route takes a packet off the machine. */
  static void keepOnLoopback(Descriptor socket) throws Errno {
    socket.setSocketOption(SOL_SOCKET, SO_BINDTOIFINDEX, LOOPBACK_DEVICE);
  }

  public static boolean isUdp(Descriptor socket) throws Errno {
    return socket.protocol() == IPPROTO_UDP;
  }

  /** Mutes a new socket and gives it to the child. Returns its number there. */
  int give(Call call, Descriptor socket, int flags) throws Errno {
    proveMute();
    socket.shutDown(SHUT_WR);
    int first = SupervisorConfig.FIRST_DATAGRAM_NUMBER;
    // Giving the child a number closes whatever has it. If its descriptors reach this high,
    // another of its threads could take the number after the check.
    boolean sparse = isFree(call, first - 1);
    for (int number = first + SupervisorConfig.DATAGRAM_NUMBERS - 1;
        sparse && number >= first;
        number--) {
      if (isFree(call, number)) {
        try {
          return call.give(socket, flags, number);
        } catch (Errno overItsLimit) {
          break;
        }
      }
    }
    return call.give(socket, flags, 0);
  }

  private static boolean isFree(Call call, int number) {
    return ProcessTree.text(call.proc("fd/" + number)).isEmpty();
  }

  /** Linux does not promise that a shutdown applies to a socket that is not connected. */
  private void proveMute() throws Errno {
    if (!provedMute) {
      try (Descriptor socket = Descriptor.socket(AF_INET, SOCK_DGRAM, 0)) {
        Address.ofIp(AF_INET, Address.LOOPBACK, 0).use(Syscall.BIND, socket);
        socket.shutDown(SHUT_WR);
        Address.of(socket).send(socket, Kernel.struct(0));
      } catch (Errno e) {
        provedMute = e.number == EPIPE;
      }
    }
    if (!provedMute) {
      throw new Errno(EACCES);
    }
  }

  /** With SO_REUSEADDR the child would get the datagrams of a service of the host's. */
  void bind(int inode, Descriptor socket, Address at) throws Errno {
    if (at.port() != 0
        && sockets(at.port(), at.ip())
            .anyMatch(other -> other.inode() != inode && !held.includes(other.inode()))) {
      throw new Errno(EADDRINUSE);
    }
    // With that option, the kernel may also pick such a port by itself.
    int reuses = socket.socketOption(SOL_SOCKET, SO_REUSEADDR);
    socket.setSocketOption(SOL_SOCKET, SO_REUSEADDR, at.port() == 0 ? 0 : reuses);
    try {
      at.use(Syscall.BIND, socket);
    } finally {
      socket.setSocketOption(SOL_SOCKET, SO_REUSEADDR, reuses);
    }
    onEveryAddress.removeIf(other -> !held.includes(other));
    if (at.port() != 0 && at.ip().isAnyLocalAddress()) {
      onEveryAddress.add(inode);
    }
  }

  private Stream<IpSocket> sockets(int port, InetAddress ip) throws Errno {
    return table.udpSockets(port).stream()
        .filter(socket -> socket.port() == port)
        .filter(
            socket ->
                ip.isAnyLocalAddress()
                    || socket.ip().isAnyLocalAddress()
                    || socket.ip().equals(ip));
  }

  private Holder holderOf(int inode, Address to) throws Errno {
    List<Integer> all = sockets(to.port(), to.destination()).map(IpSocket::inode).toList();
    boolean own = all.stream().allMatch(other -> other == inode || held.includes(other));
    return all.isEmpty() ? Holder.NOBODY : own ? Holder.CHILD : Holder.HOST;
  }

  /**
   * Decides {@code connect} and the calls that send, and shows {@code seen} each datagram. Empty if
   * the socket is not one of these.
   */
  public Optional<Verdict> judge(Call call, BiConsumer<Address, ByteBuffer> seen) throws Errno {
    return onSocket(
        call,
        (inode, socket) ->
            call.syscall == Syscall.CONNECT
                ? connect(inode, socket, call.address())
                : sendAll(call, inode, socket, seen));
  }

  /**
   * Connects the call's socket to a loopback address, whoever is there. That lets nothing through,
   * since each send is still judged. False if the socket is not one of these.
   */
  public boolean connectMute(Call call, Address to) throws Errno {
    Work connect =
        (inode, socket) -> {
          to.use(Syscall.CONNECT, socket);
          return Verdict.SUCCEED;
        };
    return onSocket(call, connect).isPresent();
  }

  private interface Work {
    Verdict on(int inode, Descriptor socket) throws Errno;
  }

  private Optional<Verdict> onSocket(Call call, Work work) throws Errno {
    int inode = call.socketInode();
    Descriptor socket = held.take(inode);
    try {
      if (socket == null || !isUdp(socket)) {
        return Optional.empty();
      }
      return Optional.of(work.on(inode, socket));
    } finally {
      if (socket != null) {
        held.hold(inode, socket, call.socketLink());
      }
    }
  }

  private Verdict connect(int inode, Descriptor socket, Address to) throws Errno {
    if (to.family() == AF_UNSPEC) {
      // A disconnect unbinds the socket from loopback, so for a moment it would hear the network.
      if (onEveryAddress.contains(inode)) {
        throw new Errno(EPERM);
      }
      to.use(Syscall.CONNECT, socket);
      keepOnLoopback(socket);
    } else if (!to.isIp()) {
      throw new Errno(EAFNOSUPPORT);
    } else if (!to.destination().isLoopbackAddress()) {
      return refusal(ENETUNREACH, to);
    } else if (to.port() != 0 && holderOf(inode, to) == Holder.HOST) {
      return refusal(ECONNREFUSED, to);
    } else {
      to.use(Syscall.CONNECT, socket);
    }
    return Verdict.SUCCEED;
  }

  private static Verdict refusal(int errno, Address to) {
    // Port 0 reaches nothing: libc connects to it to learn which source address it would use.
    String host = to.destination().getHostAddress();
    return Verdict.finish(errno, to.port() == 0 ? null : Endpoint.of(host, to.port()).toString());
  }

  private Verdict sendAll(
      Call call, int inode, Descriptor socket, BiConsumer<Address, ByteBuffer> seen) throws Errno {
    Datagram first = Datagram.of(call, 0);
    Verdict verdict = send(inode, socket, first, seen);
    if (call.syscall != Syscall.SENDMMSG) {
      return verdict.returning(first.data().capacity());
    }
    int sent = 0;
    for (Datagram next = first; verdict.errno() == 0; verdict = send(inode, socket, next, seen)) {
      next.reportSent(call, sent++);
      if (sent == Datagram.count(call)) {
        break;
      }
      next = Datagram.of(call, sent);
    }
    return sent == 0 ? verdict : Verdict.SUCCEED.returning(sent);
  }

  private Verdict send(
      int inode, Descriptor socket, Datagram datagram, BiConsumer<Address, ByteBuffer> seen)
      throws Errno {
    Address to = datagram.to().isPresent() ? datagram.to().get() : peerOf(socket);
    Address from = Address.of(socket);
    if (!to.isIp() || to.family() > from.family()) {
      throw new Errno(EAFNOSUPPORT);
    } else if (to.port() == 0) {
      throw new Errno(EINVAL);
    }
    seen.accept(to, datagram.data());
    if (!to.destination().isLoopbackAddress()) {
      return refusal(ENETUNREACH, to);
    }
    if (from.port() == 0) {
      bind(inode, socket, from);
      from = Address.of(socket);
    }
    Holder holder = holderOf(inode, to);
    if (holder == Holder.CHILD) {
      sendFrom(from, socket, to, datagram.data());
      return Verdict.SUCCEED;
    }
    // As in a network of its own, only a connected socket learns that nobody is there.
    int errno = datagram.to().isPresent() ? 0 : ECONNREFUSED;
    return holder == Holder.HOST ? refusal(ECONNREFUSED, to) : Verdict.finish(errno, null);
  }

  private static Address peerOf(Descriptor socket) throws Errno {
    try {
      return Address.peerOf(socket);
    } catch (Errno notConnected) {
      throw new Errno(EDESTADDRREQ);
    }
  }

  private static void sendFrom(Address from, Descriptor socket, Address to, ByteBuffer data)
      throws Errno {
    int reuses = socket.socketOption(SOL_SOCKET, SO_REUSEADDR);
    try (Descriptor sender = Descriptor.socket(from.family(), SOCK_DGRAM | O_NONBLOCK, 0)) {
      keepOnLoopback(sender);
      sender.setSocketOption(SOL_SOCKET, SO_REUSEADDR, 1);
      socket.setSocketOption(SOL_SOCKET, SO_REUSEADDR, 1);
      from.use(Syscall.BIND, sender);
      // The sender shares the child's port. Connected to a silent port, it receives nothing.
      Address.ofIp(from.family(), to.destination(), to.port() == 1 ? 2 : 1)
          .use(Syscall.CONNECT, sender);
      Address.ofIp(from.family(), to.destination(), to.port()).send(sender, data);
    } finally {
      socket.setSocketOption(SOL_SOCKET, SO_REUSEADDR, reuses);
    }
  }
}

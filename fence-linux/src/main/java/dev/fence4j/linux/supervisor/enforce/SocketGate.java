package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EADDRINUSE;
import static dev.fence4j.launcher.kernel.Abi.EADDRNOTAVAIL;
import static dev.fence4j.launcher.kernel.Abi.EINPROGRESS;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.EISCONN;
import static dev.fence4j.launcher.kernel.Abi.EPROTONOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_UDP;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_TYPE_MASK;
import static dev.fence4j.launcher.kernel.Abi.SOL_IPV6;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.internal.net.HttpRules;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.enforce.Destinations.Destination;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import java.net.InetAddress;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Makes the child's sockets, and connects, binds and listens for it on a copy of each. */
public record SocketGate(
    SupervisorConfig config,
    HeldSockets held,
    OwnListeners own,
    Connector connector,
    Datagrams datagrams,
    Optional<ListedConnections> listed,
    HttpRules http) {
  private static final int SO_TYPE = 3;
  private static final int TCP_INFO = 11;
  private static final int TCP_CLOSE = 7;
  private static final int IPV6_V6ONLY = 26;
  private static final int FIRST_OPEN_PORT = 1024;

  /**
   * Answers {@code socket} with an IP socket that the supervisor makes, keeping a copy for later
   * calls.
   */
  public void giveSocket(Call call) throws Errno {
    int family = call.number(0);
    int type = call.number(1);
    int protocol = call.number(2);
    boolean isDatagram = (type & SOCK_TYPE_MASK) == SOCK_DGRAM;
    // Root's JVM could make a raw socket, and MPTCP adds paths of its own.
    boolean plain =
        (isDatagram || (type & SOCK_TYPE_MASK) == SOCK_STREAM)
            && (protocol == 0 || protocol == (isDatagram ? IPPROTO_UDP : IPPROTO_TCP));
    if (!plain) {
      throw new Errno(EPROTONOSUPPORT);
    }
    boolean confined = !config.openNetwork();
    held.expectRoom();
    Descriptor socket = Descriptor.socket(family, type, protocol);
    boolean kept = false;
    try {
      if (confined) {
        Datagrams.keepOnLoopback(socket);
      }
      int inode = (int) socket.status().inode();
      int number =
          confined && isDatagram ? datagrams.give(call, socket, type) : call.give(socket, type, 0);
      held.hold(inode, socket, call.proc("fd/" + number));
      kept = true;
    } finally {
      if (!kept) {
        socket.close();
      }
    }
  }

  /**
   * Closes the destination when it is done. {@code answer} gets the error or 0, perhaps on another
   * thread.
   */
  public void connect(Call call, Destination destination, IntConsumer answer) throws Errno {
    Descriptor socket = null;
    try {
      int inode = call.socketInode();
      socket = copyOf(call, inode, EISCONN);
      boolean reusable = socket.socketOption(SOL_SOCKET, SO_TYPE) == SOCK_DGRAM;
      if (destination.isListedPort() && !reusable && listed.isPresent()) {
        listed.get().add(call, inode, socket, destination.address());
      }
      call.expectWaiting();
      Descriptor copy = socket;
      IntConsumer then =
          errno -> {
            // Keeping a copy of a connected socket would stop the peer from seeing it close.
            release(call, inode, copy, reusable || (errno != 0 && errno != EINPROGRESS));
            answer.accept(errno);
          };
      connector.connect(new Connector.Job(copy, destination, then));
    } catch (Errno e) {
      destination.close();
      release(call, 0, socket, false);
      throw e;
    }
  }

  /**
   * Whether the call would start a TCP connection, rather than set a datagram socket's peer or poll
   * a connection in progress.
   */
  public boolean startsTcp(Call call) throws Errno {
    int inode = call.socketInode();
    Descriptor socket = copyOf(call, inode, EISCONN);
    try {
      // Its first byte is the state. Other protocols have no such option.
      return (socket.socketOption(IPPROTO_TCP, TCP_INFO) & 0xff) == TCP_CLOSE;
    } finally {
      release(call, inode, socket, true);
    }
  }

  public Verdict listen(Call call) throws Errno {
    int inode = call.socketInode();
    if (config.guard() == SupervisorConfig.Guard.ALL && own.includes(inode)) {
      // It listens already. The new backlog is ignored.
      return Verdict.SUCCEED;
    }
    Descriptor socket = copyOf(call, inode, EINVAL);
    boolean listening = false;
    try {
      Address at = Address.of(socket);
      if (config.confinesLoopback() && at.isIp() && !at.ip().isLoopbackAddress()) {
        // Unbound, it would listen on every interface. Bound elsewhere, this fails.
        bindToLoopback(socket, at);
      } else if (config.confinesLoopback() && at.isIp()) {
        // A host's server may have taken the port since the bind, or the bind went unchecked.
        expectUnshared(at.ip(), at.port());
      }
      // Asked again, since the kernel may just have chosen the port.
      if (config.confinesLoopback()
          && at.isIp()
          && http.hasKeyAtLoopback(Address.of(socket).port())) {
        throw new Errno(EADDRINUSE);
      }
      call.expectWaiting();
      Kernel.call(Syscall.LISTEN, socket.number, call.number(1));
      own.add((int) socket.status().inode());
      listening = true;
    } finally {
      release(call, inode, socket, !listening);
    }
    return Verdict.SUCCEED;
  }

  /**
   * The broker binds a Unix socket itself. No call is let through, since its address could change.
   */
  public Verdict bind(Call call) throws Errno {
    Address at = call.address();
    if (at.isIp() && at.port() != 0) {
      held.sweep();
    }
    if (!config.confinesLoopback()) {
      return Verdict.PROCEED;
    } else if (!at.isIp()) {
      throw new Errno(EINVAL);
    }
    int inode = call.socketInode();
    Descriptor socket = copyOf(call, inode, EINVAL);
    try {
      if (Datagrams.isUdp(socket)) {
        expectBindable(at.destination(), at.port());
        datagrams.bind(inode, socket, at);
      } else {
        bindToLoopback(socket, at);
      }
    } finally {
      release(call, inode, socket, true);
    }
    return Verdict.SUCCEED;
  }

  /**
   * A port below 1024 may be redirected to a service, as Docker's resolver is, even if it seems
   * free.
   */
  private static void expectBindable(InetAddress ip, int port) throws Errno {
    if (!ip.isLoopbackAddress()) {
      throw new Errno(EADDRNOTAVAIL);
    } else if (port != 0 && port < FIRST_OPEN_PORT) {
      throw new Errno(EACCES);
    }
  }

  private void bindToLoopback(Descriptor socket, Address at) throws Errno {
    InetAddress ip = at.ip();
    if (ip.isAnyLocalAddress()) {
      boolean onlySix = at.family() == AF_INET6 && socket.socketOption(SOL_IPV6, IPV6_V6ONLY) != 0;
      ip = onlySix ? Address.LOOPBACK6 : Address.LOOPBACK;
    }
    expectBindable(ip, at.port());
    expectUnshared(ip, at.port());
    Address.ofIp(at.family(), ip, at.port()).use(Syscall.BIND, socket);
  }

  /**
   * With SO_REUSEPORT the child would get the clients of a server of the host's. On a key's port it
   * would get the key, whenever the host's server is down.
   */
  private void expectUnshared(InetAddress ip, int port) throws Errno {
    if (port != 0
        && (http.hasKeyAtLoopback(port) || own.ofPort(ip, port) == OwnListeners.Holder.HOST)) {
      throw new Errno(EADDRINUSE);
    }
  }

  /** In a network namespace the child makes its own sockets, and the broker borrows the copy. */
  private Descriptor copyOf(Call call, int inode, int otherwise) throws Errno {
    if (config.guard() != SupervisorConfig.Guard.ALL) {
      return call.copyOfSocket().orElseThrow(() -> new Errno(EACCES));
    }
    Descriptor socket = held.take(inode);
    if (socket == null) {
      throw new Errno(otherwise);
    }
    return socket;
  }

  private void release(Call call, int inode, @Nullable Descriptor socket, boolean neededAgain) {
    if (socket != null && neededAgain && config.guard() == SupervisorConfig.Guard.ALL) {
      held.hold(inode, socket, call.socketLink());
    } else if (socket != null) {
      socket.close();
    }
  }
}

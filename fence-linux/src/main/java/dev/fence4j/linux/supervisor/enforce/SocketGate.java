package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EADDRINUSE;
import static dev.fence4j.launcher.kernel.Abi.EADDRNOTAVAIL;
import static dev.fence4j.launcher.kernel.Abi.EINPROGRESS;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.EISCONN;
import static dev.fence4j.launcher.kernel.Abi.EPIPE;
import static dev.fence4j.launcher.kernel.Abi.EPROTONOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;
import static dev.fence4j.launcher.kernel.Abi.LOOPBACK_DEVICE;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_TYPE_MASK;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.enforce.Destinations.Destination;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Identity;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Makes the child's sockets, and connects, binds and listens for it on a copy of each. */
public record SocketGate(
    SupervisorConfig config,
    HeldSockets held,
    OwnListeners own,
    Connector connector,
    JvmAttach attach) {
  private static final int SO_TYPE = 3;
  private static final int TCP_INFO = 11;
  private static final int TCP_CLOSE = 7;
  private static final int IPPROTO_IPV6 = 41;
  private static final int IPV6_V6ONLY = 26;
  private static final int FIRST_OPEN_PORT = 1024;
  private static final int IPPROTO_UDP = 17;
  private static final int SO_BINDTOIFINDEX = 62;
  private static final int MSG_NOSIGNAL = 0x4000;

  /** Answers {@code socket} with one that the supervisor makes, keeping a copy for later calls. */
  public void giveSocket(Call call) throws Errno {
    int family = call.number(0);
    int type = call.number(1);
    int protocol = call.number(2);
    boolean datagrams = (type & SOCK_TYPE_MASK) == SOCK_DGRAM;
    // Root's JVM could make a raw socket, and MPTCP adds paths of its own.
    boolean plain =
        (datagrams || (type & SOCK_TYPE_MASK) == SOCK_STREAM)
            && (protocol == 0 || protocol == (datagrams ? IPPROTO_UDP : IPPROTO_TCP));
    if (family != AF_UNIX && !plain) {
      throw new Errno(EPROTONOSUPPORT);
    }
    boolean confined = family != AF_UNIX && !config.openNetwork();
    held.expectRoom();
    Descriptor socket = Descriptor.socket(family, type, protocol);
    boolean kept = false;
    try {
      if (confined) {
        // Only a capability undoes this, so no option or route takes a packet off the machine.
        ByteBuffer device = Kernel.struct(4).putInt(0, LOOPBACK_DEVICE);
        Kernel.call(Syscall.SETSOCKOPT, socket.number, SOL_SOCKET, SO_BINDTOIFINDEX, device, 4);
      }
      if (confined && datagrams) {
        mute(socket, family);
        call.give(socket, type);
      } else {
        int inode = (int) socket.status().inode();
        held.hold(inode, socket, call.proc("fd/" + call.give(socket, type)));
        kept = true;
      }
    } finally {
      if (!kept) {
        socket.close();
      }
    }
  }

  /**
   * No datagram may be sent, because its address is in memory, where the child could change it
   * after a check. Programs still need a datagram socket to list the network interfaces, so they
   * get one that is shut down, and this checks that it cannot send.
   */
  private static void mute(Descriptor socket, int family) throws Errno {
    Address.ofIp(family, Address.LOOPBACK, 0).use(Syscall.BIND, socket);
    socket.shutDown();
    try {
      Address.of(socket).sendNothing(socket, MSG_NOSIGNAL);
    } catch (Errno e) {
      if (e.number == EPIPE) {
        return;
      }
    }
    throw new Errno(EACCES);
  }

  /**
   * Closes the destination when it is done. {@code answer} gets the error or 0, perhaps on another
   * thread.
   */
  public void connect(Call call, Destination destination, IntConsumer answer) throws Errno {
    Descriptor socket = null;
    try {
      int inode = keyOf(call);
      socket = copyOf(call, inode, EISCONN);
      boolean reusable = socket.socketOption(SOL_SOCKET, SO_TYPE) == SOCK_DGRAM;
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
    int inode = keyOf(call);
    Descriptor socket = copyOf(call, inode, EISCONN);
    try {
      // Its first byte is the state. Other protocols have no such option.
      return (socket.socketOption(IPPROTO_TCP, TCP_INFO) & 0xff) == TCP_CLOSE;
    } finally {
      release(call, inode, socket, true);
    }
  }

  public Verdict listen(Call call) throws Errno {
    int inode = keyOf(call);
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
   * Binding reaches nobody: Landlock confines a socket's file, and {@link #listen} checks an
   * address. So the calls that need no change are let through.
   */
  public Verdict bind(Call call) throws Errno {
    Address at = Address.read(call, 1);
    boolean forAttach = at.family() == AF_UNIX && attach.isTemporaryName(call, at.name());
    if (at.isIp() ? at.port() != 0 : at.name().startsWith("\0")) {
      held.sweep();
    }
    if (!forAttach && !(at.isIp() && config.confinesLoopback())) {
      return Verdict.PROCEED;
    }
    int inode = call.socketInode();
    Descriptor socket = copyOf(call, inode, at.isIp() ? EACCES : EINVAL);
    try {
      call.expectWaiting();
      if (forAttach) {
        attach.bind(socket, at);
      } else {
        bindToLoopback(socket, at);
      }
    } finally {
      release(call, inode, socket, true);
    }
    return Verdict.SUCCEED;
  }

  private void bindToLoopback(Descriptor socket, Address at) throws Errno {
    InetAddress ip = at.ip();
    if (ip.isAnyLocalAddress()) {
      boolean onlySix =
          at.family() == AF_INET6 && socket.socketOption(IPPROTO_IPV6, IPV6_V6ONLY) != 0;
      ip = onlySix ? Address.LOOPBACK6 : Address.LOOPBACK;
    }
    if (!ip.isLoopbackAddress()) {
      throw new Errno(EADDRNOTAVAIL);
    } else if (at.port() != 0 && at.port() < FIRST_OPEN_PORT && Identity.OWN.isRoot()) {
      throw new Errno(EACCES);
    }
    expectUnshared(ip, at.port());
    Address.ofIp(at.family(), ip, at.port()).use(Syscall.BIND, socket);
  }

  /** With SO_REUSEPORT the child would get the clients of a server of the host's. */
  private void expectUnshared(InetAddress ip, int port) throws Errno {
    if (port != 0 && own.ofPort(ip, port) == OwnListeners.Holder.HOST) {
      throw new Errno(EADDRINUSE);
    }
  }

  /**
   * The key of a held socket. A borrowed socket needs none, so borrowing also works for an
   * undumpable child such as ssh-agent.
   */
  private int keyOf(Call call) throws Errno {
    return config.guard() == SupervisorConfig.Guard.ALL ? call.socketInode() : 0;
  }

  /** In a network namespace the child makes its own sockets, so the copy is borrowed from it. */
  private Descriptor copyOf(Call call, int inode, int otherwise) throws Errno {
    if (config.guard() != SupervisorConfig.Guard.ALL) {
      return Descriptor.borrow(ProcessTree.processOf(call.thread), call.number(0));
    }
    Descriptor socket = held.take(inode);
    if (socket == null) {
      throw new Errno(otherwise);
    }
    return socket;
  }

  private void release(Call call, int inode, @Nullable Descriptor socket, boolean neededAgain) {
    if (socket != null && neededAgain && config.guard() == SupervisorConfig.Guard.ALL) {
      held.hold(inode, socket, call.proc("fd/" + call.number(0)));
    } else if (socket != null) {
      socket.close();
    }
  }
}

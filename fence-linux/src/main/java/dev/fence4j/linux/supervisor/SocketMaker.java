package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EPIPE;
import static dev.fence4j.launcher.kernel.Abi.EPROTONOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;
import static dev.fence4j.launcher.kernel.Abi.LOOPBACK_DEVICE;
import static dev.fence4j.launcher.kernel.Abi.SHUT_RDWR;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_TYPE_MASK;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.launcher.kernel.Syscall;

/** Answers {@code socket} with one of the supervisor's making, and keeps a copy to connect. */
final class SocketMaker {
  private static final int IPPROTO_UDP = 17;
  private static final int SO_BINDTOIFINDEX = 62;
  private static final int MSG_NOSIGNAL = 0x4000;

  private final HeldSockets held;
  private final boolean openNetwork;

  SocketMaker(HeldSockets held, boolean openNetwork) {
    this.held = held;
    this.openNetwork = openNetwork;
  }

  void answer(Call call) throws Errno {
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
    boolean confined = family != AF_UNIX && !openNetwork;
    held.expectRoom();
    Descriptor socket = Kernel.socket(family, type, protocol);
    boolean kept = false;
    try {
      if (confined) {
        // Only a capability undoes this, so no option or route takes a packet off the machine.
        Kernel.call(
            Syscall.SETSOCKOPT,
            socket.number,
            SOL_SOCKET,
            SO_BINDTOIFINDEX,
            Kernel.struct(4).putInt(0, LOOPBACK_DEVICE),
            4);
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
   * A datagram's address lies in memory, so none may be sent. Programs still need such a socket to
   * list the network interfaces: they get one that is shut, and shown to be.
   */
  private static void mute(Descriptor socket, int family) throws Errno {
    Address.ofIp(family, Address.LOOPBACK, 0).use(Syscall.BIND, socket);
    try {
      Kernel.call(Syscall.SHUTDOWN, socket.number, SHUT_RDWR);
    } catch (Errno notConnected) {
      // Linux says so, and shuts it all the same.
    }
    try {
      Address.of(socket).sendNothing(socket, MSG_NOSIGNAL);
    } catch (Errno e) {
      if (e.number == EPIPE) {
        return;
      }
    }
    throw new Errno(EACCES);
  }
}

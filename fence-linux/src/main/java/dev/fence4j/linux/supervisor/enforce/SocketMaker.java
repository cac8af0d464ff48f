package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.EACCES;
import static dev.fence4j.launcher.kernel.Abi.EPIPE;
import static dev.fence4j.launcher.kernel.Abi.EPROTONOSUPPORT;
import static dev.fence4j.launcher.kernel.Abi.IPPROTO_TCP;
import static dev.fence4j.launcher.kernel.Abi.LOOPBACK_DEVICE;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_TYPE_MASK;
import static dev.fence4j.launcher.kernel.Abi.SOL_SOCKET;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;

/**
 * Answers {@code socket} with a socket that the supervisor makes, and keeps a copy to connect it
 * later.
 */
public record SocketMaker(HeldSockets held, boolean openNetwork) {
  private static final int IPPROTO_UDP = 17;
  private static final int SO_BINDTOIFINDEX = 62;
  private static final int MSG_NOSIGNAL = 0x4000;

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
    boolean confined = family != AF_UNIX && !openNetwork;
    held.expectRoom();
    Descriptor socket = Descriptor.socket(family, type, protocol);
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
}

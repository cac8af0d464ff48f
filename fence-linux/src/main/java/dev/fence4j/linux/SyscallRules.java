package dev.fence4j.linux;

import static dev.fence4j.linux.Syscall.ADD_KEY;
import static dev.fence4j.linux.Syscall.BPF;
import static dev.fence4j.linux.Syscall.CLONE;
import static dev.fence4j.linux.Syscall.CLONE3;
import static dev.fence4j.linux.Syscall.FSOPEN;
import static dev.fence4j.linux.Syscall.FSPICK;
import static dev.fence4j.linux.Syscall.IOCTL;
import static dev.fence4j.linux.Syscall.IO_URING_ENTER;
import static dev.fence4j.linux.Syscall.IO_URING_REGISTER;
import static dev.fence4j.linux.Syscall.IO_URING_SETUP;
import static dev.fence4j.linux.Syscall.KEYCTL;
import static dev.fence4j.linux.Syscall.KILL;
import static dev.fence4j.linux.Syscall.MOUNT;
import static dev.fence4j.linux.Syscall.MOUNT_SETATTR;
import static dev.fence4j.linux.Syscall.MOVE_MOUNT;
import static dev.fence4j.linux.Syscall.OPEN_BY_HANDLE_AT;
import static dev.fence4j.linux.Syscall.OPEN_TREE;
import static dev.fence4j.linux.Syscall.PERF_EVENT_OPEN;
import static dev.fence4j.linux.Syscall.PIDFD_SEND_SIGNAL;
import static dev.fence4j.linux.Syscall.PIVOT_ROOT;
import static dev.fence4j.linux.Syscall.REQUEST_KEY;
import static dev.fence4j.linux.Syscall.SETNS;
import static dev.fence4j.linux.Syscall.SOCKET;
import static dev.fence4j.linux.Syscall.SOCKETPAIR;
import static dev.fence4j.linux.Syscall.SYSLOG;
import static dev.fence4j.linux.Syscall.UMOUNT2;
import static dev.fence4j.linux.Syscall.UNSHARE;
import static dev.fence4j.linux.Syscall.USERFAULTFD;

/** The system calls that would reach past the namespaces, and how each is failed. */
final class SyscallRules {
  private static final int EPERM = 1;
  private static final int ENOSYS = 38;
  private static final int EAFNOSUPPORT = 97;

  private static final int WHOLE = -1;
  private static final int TIOCSTI = 0x5412;
  private static final int TIOCLINUX = 0x541c;
  private static final int CLONE_NEWUSER = 0x10000000;
  private static final int AF_UNIX = 1;
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int AF_NETLINK = 16;
  private static final int SOCKET_TYPE = 0xf;
  private static final int SOCK_STREAM = 1;
  private static final int SOCK_SEQPACKET = 5;
  private static final int SIGNAL_PROCESS_GROUP = 4;

  private SyscallRules() {}

  static byte[] program(Architecture architecture, Landlock landlock, boolean terminal) {
    SeccompProgram program = new SeccompProgram(architecture);
    // These type into the terminal, for the person's shell to run once the child has gone.
    program.failIf(EPERM, IOCTL, 1, WHOLE, TIOCSTI, TIOCLINUX);
    // A network namespace does not confine every family: vsock reaches the hypervisor.
    program.failUnless(EAFNOSUPPORT, SOCKET, 0, WHOLE, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK);
    program.failUnless(EAFNOSUPPORT, SOCKETPAIR, 0, WHOLE, AF_UNIX);
    if (!landlock.scopesUnixSockets()) {
      program.failIf(EPERM, SOCKET, 0, WHOLE, AF_UNIX);
      // One half of a datagram pair can still send to any path.
      program.failUnless(EPERM, SOCKETPAIR, 1, SOCKET_TYPE, SOCK_STREAM, SOCK_SEQPACKET);
    }
    if (terminal && !landlock.scopesSignals()) {
      // With a terminal the child shares its spawner's process group, across the PID namespace.
      program.failIf(EPERM, KILL, 0, WHOLE, 0);
      program.failIf(EPERM, PIDFD_SEND_SIGNAL, 3, SIGNAL_PROCESS_GROUP, SIGNAL_PROCESS_GROUP);
    }
    // A user namespace hands capabilities back, and with them much more of the kernel.
    program.failIf(EPERM, UNSHARE, 0, CLONE_NEWUSER, CLONE_NEWUSER);
    program.failIf(EPERM, CLONE, 0, CLONE_NEWUSER, CLONE_NEWUSER);
    // A filter cannot read these calls' requests. Libraries take ENOSYS as a cue to fall back.
    program.fail(ENOSYS, CLONE3, IO_URING_SETUP, IO_URING_ENTER, IO_URING_REGISTER);
    // The person's kernel keyrings are inherited, and hold Kerberos tickets and disk keys.
    program.fail(ENOSYS, ADD_KEY, REQUEST_KEY, KEYCTL);
    program.fail(EPERM, MOUNT, UMOUNT2, PIVOT_ROOT, OPEN_TREE, MOVE_MOUNT, FSOPEN, FSPICK);
    program.fail(EPERM, MOUNT_SETATTR, SETNS, OPEN_BY_HANDLE_AT);
    program.fail(EPERM, BPF, PERF_EVENT_OPEN, USERFAULTFD, SYSLOG);
    return program.finish();
  }
}

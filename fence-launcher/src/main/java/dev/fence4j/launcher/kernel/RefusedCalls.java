package dev.fence4j.launcher.kernel;

import static dev.fence4j.launcher.kernel.Abi.AF_INET;
import static dev.fence4j.launcher.kernel.Abi.AF_INET6;
import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.AF_UNIX;
import static dev.fence4j.launcher.kernel.Abi.SOCK_SEQPACKET;
import static dev.fence4j.launcher.kernel.Abi.SOCK_STREAM;
import static dev.fence4j.launcher.kernel.Abi.SOCK_TYPE_MASK;
import static dev.fence4j.launcher.kernel.SeccompProgram.fail;
import static dev.fence4j.launcher.kernel.SeccompProgram.hasAny;
import static dev.fence4j.launcher.kernel.SeccompProgram.is;
import static dev.fence4j.launcher.kernel.SeccompProgram.isNot;
import static dev.fence4j.launcher.kernel.Syscall.ADD_KEY;
import static dev.fence4j.launcher.kernel.Syscall.BPF;
import static dev.fence4j.launcher.kernel.Syscall.CLONE;
import static dev.fence4j.launcher.kernel.Syscall.CLONE3;
import static dev.fence4j.launcher.kernel.Syscall.FSOPEN;
import static dev.fence4j.launcher.kernel.Syscall.FSPICK;
import static dev.fence4j.launcher.kernel.Syscall.IOCTL;
import static dev.fence4j.launcher.kernel.Syscall.IO_URING_ENTER;
import static dev.fence4j.launcher.kernel.Syscall.IO_URING_REGISTER;
import static dev.fence4j.launcher.kernel.Syscall.IO_URING_SETUP;
import static dev.fence4j.launcher.kernel.Syscall.KEYCTL;
import static dev.fence4j.launcher.kernel.Syscall.MOUNT;
import static dev.fence4j.launcher.kernel.Syscall.MOUNT_SETATTR;
import static dev.fence4j.launcher.kernel.Syscall.MOVE_MOUNT;
import static dev.fence4j.launcher.kernel.Syscall.OPEN_BY_HANDLE_AT;
import static dev.fence4j.launcher.kernel.Syscall.OPEN_TREE;
import static dev.fence4j.launcher.kernel.Syscall.OPEN_TREE_ATTR;
import static dev.fence4j.launcher.kernel.Syscall.PERF_EVENT_OPEN;
import static dev.fence4j.launcher.kernel.Syscall.PIVOT_ROOT;
import static dev.fence4j.launcher.kernel.Syscall.REQUEST_KEY;
import static dev.fence4j.launcher.kernel.Syscall.SETNS;
import static dev.fence4j.launcher.kernel.Syscall.SOCKET;
import static dev.fence4j.launcher.kernel.Syscall.SOCKETPAIR;
import static dev.fence4j.launcher.kernel.Syscall.SYSLOG;
import static dev.fence4j.launcher.kernel.Syscall.UMOUNT2;
import static dev.fence4j.launcher.kernel.Syscall.UNSHARE;
import static dev.fence4j.launcher.kernel.Syscall.USERFAULTFD;

import dev.fence4j.launcher.kernel.SeccompProgram.Test;

/** The system calls that could escape any Linux backend's namespaces, and the error for each. */
public final class RefusedCalls {
  public static final int DENIED = fail(Abi.EPERM);

  /** Libraries fall back to an older call when they get this error. */
  public static final int MISSING = fail(Abi.ENOSYS);

  public static final int NO_SUCH_FAMILY = fail(Abi.EAFNOSUPPORT);

  private static final int SET_FILTER = 1;
  private static final int NEW_LISTENER = 8;
  private static final int TIOCSTI = 0x5412;
  private static final int TIOCLINUX = 0x541c;
  private static final int CLONE_NEWUSER = 0x10000000;

  private RefusedCalls() {}

  /** The common refusals in hexadecimal. Without Unix sockets, connected pairs still work. */
  public static String program(boolean allowsUnixSockets, boolean hasOwnIpc, boolean root) {
    SeccompProgram program = new SeccompProgram(Architecture.NATIVE, true);
    addCommon(program);
    if (!hasOwnIpc) {
      addSharedIpc(program);
    }
    if (root) {
      OtherOwners.ignore(program);
    }
    if (!allowsUnixSockets) {
      addUnixDatagrams(program);
      addUnixSockets(program);
    }
    return program.toHex();
  }

  /** The same for the launcher itself, whose broker reads what the command sends it. */
  public static String forLauncher(boolean servesPorts) {
    SeccompProgram program = new SeccompProgram(Architecture.NATIVE, true);
    // It serves ports only in a network namespace, where an IP socket cannot reach the host.
    program.when(
        DENIED, SOCKET, servesPorts ? isNot(0, AF_UNIX, AF_INET, AF_INET6) : isNot(0, AF_UNIX));
    program.always(DENIED, Syscall.EXECVE, Syscall.EXECVEAT, Syscall.PTRACE);
    addCommon(program);
    return program.toHex();
  }

  /**
   * For a session, in which a command that lowered the limits of the command server or of a shim
   * would keep it from starting or stopping commands.
   */
  public static String forSession() {
    SeccompProgram program = new SeccompProgram(Architecture.NATIVE, true);
    addSession(program);
    return program.toHex();
  }

  public static void addSession(SeccompProgram program) {
    program.when(DENIED, Syscall.PRLIMIT64, isNot(0, 0), isNot(2, 0));
    program.when(DENIED, Syscall.PRLIMIT64, isNot(0, 0), SeccompProgram.hasHighBits(2));
  }

  /** Once our listener is closed, the child could add its own and answer the trapped calls. */
  public static void addListeners(SeccompProgram program) {
    program.when(fail(Abi.EBUSY), Syscall.SECCOMP, is(0, SET_FILTER), hasAny(1, NEW_LISTENER));
  }

  public static void addCommon(SeccompProgram program) {
    // These inject input into the terminal, which the user's shell would run later.
    program.when(DENIED, IOCTL, is(1, TIOCSTI, TIOCLINUX));
    // A network namespace does not confine every family: vsock reaches the hypervisor.
    program.when(NO_SUCH_FAMILY, SOCKET, isNot(0, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK));
    program.when(NO_SUCH_FAMILY, SOCKETPAIR, isNot(0, AF_UNIX));
    // A new user namespace grants capabilities, which open much more of the kernel.
    program.when(DENIED, UNSHARE, hasAny(0, CLONE_NEWUSER));
    program.when(DENIED, CLONE, hasAny(0, CLONE_NEWUSER));
    // These take their arguments in memory, which a filter cannot read.
    program.always(MISSING, CLONE3, IO_URING_SETUP, IO_URING_ENTER, IO_URING_REGISTER);
    // The user's kernel keyrings are inherited, and hold Kerberos tickets and disk keys.
    program.always(MISSING, ADD_KEY, REQUEST_KEY, KEYCTL);
    program.always(DENIED, MOUNT, UMOUNT2, PIVOT_ROOT, OPEN_TREE, MOVE_MOUNT, FSOPEN, FSPICK);
    program.always(DENIED, OPEN_TREE_ATTR, MOUNT_SETATTR, SETNS, OPEN_BY_HANDLE_AT);
    program.always(DENIED, BPF, PERF_EVENT_OPEN, USERFAULTFD, SYSLOG);
  }

  /**
   * For a child in the host's IPC namespace. System V ids are small numbers that all of a user's
   * processes share, so it can guess them.
   */
  public static void addSharedIpc(SeccompProgram program) {
    program.always(MISSING, Syscall.SHMGET, Syscall.SHMAT, Syscall.SHMCTL);
    program.always(MISSING, Syscall.SEMGET, Syscall.SEMOP, Syscall.SEMTIMEDOP, Syscall.SEMCTL);
    program.always(MISSING, Syscall.MSGGET, Syscall.MSGSND, Syscall.MSGRCV, Syscall.MSGCTL);
    program.always(MISSING, Syscall.MQ_OPEN, Syscall.MQ_UNLINK);
  }

  /** A datagram socket can send to any path without connecting, even if it is half of a pair. */
  public static void addUnixDatagrams(SeccompProgram program) {
    Test datagrams = isNot(1, SOCK_STREAM, SOCK_SEQPACKET).masked(SOCK_TYPE_MASK);
    program.when(DENIED, SOCKETPAIR, datagrams);
    program.when(DENIED, SOCKET, is(0, AF_UNIX), datagrams);
  }

  public static void addUnixSockets(SeccompProgram program) {
    program.when(DENIED, SOCKET, is(0, AF_UNIX));
  }
}

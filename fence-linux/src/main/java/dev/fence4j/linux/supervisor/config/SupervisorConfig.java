package dev.fence4j.linux.supervisor.config;

import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.F_SETOWN;
import static dev.fence4j.launcher.kernel.Abi.MSG_NOSIGNAL;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.TIOCGPTPEER;
import static dev.fence4j.launcher.kernel.SeccompProgram.ALLOW;
import static dev.fence4j.launcher.kernel.SeccompProgram.TRAP;
import static dev.fence4j.launcher.kernel.SeccompProgram.hasAny;
import static dev.fence4j.launcher.kernel.SeccompProgram.is;
import static dev.fence4j.launcher.kernel.SeccompProgram.isNot;

import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.OtherOwners;
import dev.fence4j.launcher.kernel.SeccompProgram;
import dev.fence4j.launcher.kernel.Syscall;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * What one launch needs of the supervisor and the broker, and so which calls are trapped. It traps
 * as few as possible, because a signal can interrupt a trapped call where it would not have
 * interrupted the call itself.
 *
 * @param namespaces whether bubblewrap encloses the launch
 */
public record SupervisorConfig(
    Guard guard,
    Broker broker,
    boolean watch,
    boolean monitor,
    boolean namespaces,
    boolean openNetwork,
    boolean proxy,
    boolean terminal,
    boolean root,
    LandlockAbi landlock) {

  /** What the supervisor decides, as opposed to merely reporting. */
  public enum Guard {
    NOTHING,
    /** Connections to Unix sockets, where the kernel cannot tell the child's from the host's. */
    UNIX_SOCKETS,
    /** Everything that Landlock does not cover. */
    ALL
  }

  /** Which file calls the broker makes for the command. */
  public enum Broker {
    /** None. It only reports, and forwards calls to the supervisor. */
    WATCHES,
    /** Opens for reading, beside hidden paths. */
    READS,
    /** Also changes in brokered folders, and every change of metadata. */
    READS_AND_WRITES
  }

  /**
   * A datagram socket gets one of these descriptor numbers. A filter can see a number, so it traps
   * writes to such a socket and hardly any others.
   */
  public static final int FIRST_DATAGRAM_NUMBER = 960;

  public static final int DATAGRAM_NUMBERS = 64;

  public static final Set<Syscall> SENDS = calls("SENDTO SENDMSG SENDMMSG WRITE WRITEV");

  private static final int NETLINK_ADDRESS_SIZE = 12;
  private static final int IPV4_ADDRESS_SIZE = 16;
  private static final int IPV6_ADDRESS_SIZE = 28;
  private static final int MAX_QUERY = 512;

  public static final Set<Syscall> METADATA =
      calls(
          """
          CHMOD FCHMOD FCHMODAT FCHMODAT2 CHOWN LCHOWN FCHOWN FCHOWNAT
          UTIME UTIMES FUTIMESAT UTIMENSAT
          SETXATTR LSETXATTR FSETXATTR REMOVEXATTR LREMOVEXATTR FREMOVEXATTR
          """);

  private static final Set<Syscall> OTHER_FILE_CALLS =
      calls(
          """
          CREAT EXECVE EXECVEAT MKDIR MKDIRAT MKNOD MKNODAT SYMLINK SYMLINKAT LINK LINKAT
          UNLINK UNLINKAT RMDIR RENAME RENAMEAT RENAMEAT2 TRUNCATE
          """);
  private static final Set<Syscall> PROCESS_CALLS =
      calls("PRLIMIT64 SCHED_SETPARAM SCHED_SETSCHEDULER SCHED_SETAFFINITY SCHED_SETATTR");

  private static Set<Syscall> calls(String names) {
    Set<Syscall> calls = EnumSet.noneOf(Syscall.class);
    for (String name : Text.words(names)) {
      calls.add(Syscall.valueOf(name));
    }
    return Collections.unmodifiableSet(calls);
  }

  /** Every component, as a key. Linking a record's own hashCode adds 50 ms to a first launch. */
  public List<Object> values() {
    return List.of(
        guard,
        broker,
        watch,
        monitor,
        namespaces,
        openNetwork,
        proxy,
        terminal,
        root,
        landlock.version());
  }

  /** Whether any call is trapped. */
  public boolean traps() {
    return isNeeded() || broker != Broker.WATCHES;
  }

  /** Whether the supervisor is needed, beside the broker. */
  public boolean isNeeded() {
    return watch || guard != Guard.NOTHING;
  }

  public boolean hasOwnLoopback() {
    return namespaces && !openNetwork;
  }

  public boolean confinesLoopback() {
    return guard == Guard.ALL && !openNetwork;
  }

  /**
   * Whether DNS queries are read. A proxy names each host that it refuses, so then they are not.
   */
  public boolean readsQueries() {
    return watch && !monitor && !openNetwork && !proxy;
  }

  /** Whether the supervisor decides this call, rather than only watching while the kernel does. */
  public boolean decides(Syscall call) {
    return switch (guard) {
      case NOTHING -> false;
      case UNIX_SOCKETS -> call == Syscall.CONNECT || call == Syscall.LISTEN;
      case ALL -> true;
    };
  }

  /** Adds the traps, after the program's refusals. */
  public void addTraps(SeccompProgram program) {
    if (isNeeded()) {
      program.always(TRAP, Syscall.CONNECT, Syscall.LISTEN);
    }
    if (guard == Guard.ALL) {
      program.when(TRAP, Syscall.SOCKET, isNot(0, AF_NETLINK));
      addProcessCalls(program, TRAP);
      if (!landlock.scopesSignals()) {
        addSignals(program);
      }
    }
    if (monitor || confinesLoopback()) {
      program.when(TRAP, Syscall.SENDTO, isNot(5, 0, NETLINK_ADDRESS_SIZE));
    } else if (readsQueries() && hasOwnLoopback()) {
      // musl sends its query in just this way. A filter cannot see the port, and a wider one would
      // slow other datagrams.
      program.when(
          TRAP,
          Syscall.SENDTO,
          is(5, IPV4_ADDRESS_SIZE, IPV6_ADDRESS_SIZE),
          is(3, MSG_NOSIGNAL),
          is(2, 0).masked(-MAX_QUERY));
    }
    if (confinesLoopback()) {
      SENDS.forEach(
          call -> program.when(TRAP, call, is(0, FIRST_DATAGRAM_NUMBER).masked(-DATAGRAM_NUMBERS)));
    }
    addFileCalls(program);
  }

  private void addFileCalls(SeccompProgram program) {
    boolean writes = broker == Broker.READS_AND_WRITES;
    if (writes) {
      program.always(TRAP, Syscall.BIND);
    }
    if (writes && !namespaces) {
      program.when(TRAP, Syscall.IOCTL, is(1, TIOCGPTPEER));
    }
    if (writes || watch) {
      METADATA.forEach(call -> program.always(TRAP, call));
      OTHER_FILE_CALLS.forEach(call -> program.always(TRAP, call));
    }
    if (root && broker == Broker.READS) {
      OtherOwners.add(program, TRAP);
    }
    if (broker != Broker.WATCHES || watch) {
      program.always(TRAP, Syscall.OPENAT2);
      addOpen(program, Syscall.OPEN, 1);
      addOpen(program, Syscall.OPENAT, 2);
    }
  }

  private void addOpen(SeccompProgram program, Syscall call, int flags) {
    program.when(ALLOW, call, hasAny(flags, O_PATH));
    if (broker == Broker.READS && !watch) {
      program.when(ALLOW, call, hasAny(flags, O_ACCMODE));
    } else if (broker == Broker.WATCHES && namespaces) {
      // Walking a large tree is mostly these calls. Other calls still report a hidden folder.
      program.when(ALLOW, call, is(flags, O_DIRECTORY).masked(O_DIRECTORY | O_ACCMODE));
    }
    program.always(TRAP, call);
  }

  /** Applies the action to calls that adjust a process other than the caller. */
  public static void addProcessCalls(SeccompProgram program, int action) {
    for (Syscall call : PROCESS_CALLS) {
      program.when(action, call, isNot(0, 0));
    }
    program.when(action, Syscall.SETPRIORITY, isNot(1, 0));
    program.when(action, Syscall.IOPRIO_SET, isNot(1, 0));
  }

  private void addSignals(SeccompProgram program) {
    if (!terminal) {
      // In a session of its own, the caller's group holds nobody else.
      program.when(ALLOW, Syscall.KILL, is(0, 0));
    }
    program.always(TRAP, Syscall.KILL, Syscall.TKILL, Syscall.TGKILL);
    program.always(TRAP, Syscall.RT_SIGQUEUEINFO, Syscall.RT_TGSIGQUEUEINFO);
    program.when(TRAP, Syscall.FCNTL, is(1, F_SETOWN), isNot(2, 0));
  }
}

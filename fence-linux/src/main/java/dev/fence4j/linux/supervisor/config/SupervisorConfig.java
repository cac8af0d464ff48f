package dev.fence4j.linux.supervisor.config;

import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.F_SETOWN;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_DIRECTORY;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.TIOCGPTPEER;
import static dev.fence4j.launcher.kernel.SeccompProgram.ALLOW;
import static dev.fence4j.launcher.kernel.SeccompProgram.TRAP;
import static dev.fence4j.launcher.kernel.SeccompProgram.hasAny;
import static dev.fence4j.launcher.kernel.SeccompProgram.is;
import static dev.fence4j.launcher.kernel.SeccompProgram.isNot;

import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.kernel.SeccompProgram;
import dev.fence4j.launcher.kernel.Syscall;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * What one launch needs of the supervisor, and so which calls are trapped. It traps as few as
 * possible, because a signal can interrupt a trapped call where it would not have interrupted the
 * call itself.
 *
 * @param namespaces whether bubblewrap encloses the launch
 */
public record SupervisorConfig(
    Guard guard,
    boolean watch,
    boolean monitor,
    boolean namespaces,
    boolean openNetwork,
    boolean terminal,
    LandlockAbi landlock) {

  /** What the supervisor decides, as opposed to merely reporting. */
  public enum Guard {
    NOTHING,
    /** Connections to Unix sockets, where the kernel cannot tell the child's from the host's. */
    UNIX_SOCKETS,
    /** Everything that Landlock does not cover. */
    ALL
  }

  public static final Set<Syscall> METADATA =
      Set.copyOf(
          EnumSet.of(
              Syscall.CHMOD,
              Syscall.FCHMOD,
              Syscall.FCHMODAT,
              Syscall.FCHMODAT2,
              Syscall.CHOWN,
              Syscall.LCHOWN,
              Syscall.FCHOWN,
              Syscall.FCHOWNAT,
              Syscall.UTIME,
              Syscall.UTIMES,
              Syscall.FUTIMESAT,
              Syscall.UTIMENSAT,
              Syscall.SETXATTR,
              Syscall.LSETXATTR,
              Syscall.FSETXATTR,
              Syscall.REMOVEXATTR,
              Syscall.LREMOVEXATTR,
              Syscall.FREMOVEXATTR));

  public static final Set<Syscall> OPENS = Set.of(Syscall.OPEN, Syscall.OPENAT, Syscall.OPENAT2);

  private static final Set<Syscall> RENAMES =
      Set.of(Syscall.RENAME, Syscall.RENAMEAT, Syscall.RENAMEAT2);

  private static final Set<Syscall> OTHER_FILE_CALLS =
      EnumSet.of(
          Syscall.CREAT,
          Syscall.EXECVE,
          Syscall.EXECVEAT,
          Syscall.MKDIR,
          Syscall.MKDIRAT,
          Syscall.MKNOD,
          Syscall.MKNODAT,
          Syscall.SYMLINK,
          Syscall.SYMLINKAT,
          Syscall.LINK,
          Syscall.LINKAT,
          Syscall.UNLINK,
          Syscall.UNLINKAT,
          Syscall.RMDIR,
          Syscall.TRUNCATE);

  /** Every component, as a key. Linking a record's own hashCode adds 50 ms to a first launch. */
  public List<Object> values() {
    return List.of(guard, watch, monitor, namespaces, openNetwork, terminal, landlock.version());
  }

  public boolean isNeeded() {
    return watch || guard != Guard.NOTHING;
  }

  public boolean hasOwnLoopback() {
    return namespaces && !openNetwork;
  }

  public boolean confinesLoopback() {
    return guard == Guard.ALL && !openNetwork;
  }

  /** Whether the supervisor decides this call, rather than only watching while the kernel does. */
  public boolean decides(Syscall call) {
    return switch (guard) {
      case NOTHING -> false;
      case UNIX_SOCKETS -> call == Syscall.CONNECT || call == Syscall.LISTEN;
      case ALL ->
          call == Syscall.TRUNCATE
              ? !landlock.coversTruncation()
              : !OPENS.contains(call)
                  && !RENAMES.contains(call)
                  && !OTHER_FILE_CALLS.contains(call);
    };
  }

  /** Adds the traps, after the program's refusals. */
  public void addTraps(SeccompProgram program) {
    program.always(TRAP, Syscall.CONNECT, Syscall.LISTEN);
    if (guard == Guard.ALL) {
      program.when(TRAP, Syscall.SOCKET, isNot(0, AF_NETLINK));
      program.always(TRAP, Syscall.BIND);
      program.when(TRAP, Syscall.IOCTL, is(1, TIOCGPTPEER));
      addProcessCalls(program, TRAP);
      if (!landlock.scopesSignals()) {
        addSignals(program);
      }
      if (!landlock.coversTruncation()) {
        program.always(TRAP, Syscall.TRUNCATE);
      }
    }
    if (guard == Guard.ALL || watch) {
      METADATA.forEach(call -> program.always(TRAP, call));
      RENAMES.forEach(call -> program.always(TRAP, call));
      addOpen(program, Syscall.OPEN, 1);
      addOpen(program, Syscall.OPENAT, 2);
    }
    if (watch) {
      program.always(TRAP, Syscall.OPENAT2);
      OTHER_FILE_CALLS.forEach(call -> program.always(TRAP, call));
    }
    if (monitor) {
      program.when(TRAP, Syscall.SENDTO, isNot(5, 0));
    }
  }

  private void addOpen(SeccompProgram program, Syscall call, int flags) {
    program.when(ALLOW, call, hasAny(flags, O_PATH));
    if (namespaces) {
      // Walking a large tree is mostly these calls. Other calls still report a hidden folder.
      program.when(ALLOW, call, is(flags, O_DIRECTORY).masked(O_DIRECTORY | O_ACCMODE));
    }
    program.always(TRAP, call);
  }

  /** Applies the action to calls that adjust a process other than the caller. */
  public static void addProcessCalls(SeccompProgram program, int action) {
    for (Syscall call :
        EnumSet.of(
            Syscall.PRLIMIT64,
            Syscall.SCHED_SETPARAM,
            Syscall.SCHED_SETSCHEDULER,
            Syscall.SCHED_SETAFFINITY,
            Syscall.SCHED_SETATTR)) {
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

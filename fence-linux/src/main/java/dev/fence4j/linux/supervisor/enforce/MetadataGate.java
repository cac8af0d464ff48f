package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.E2BIG;
import static dev.fence4j.launcher.kernel.Abi.EBADF;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.EOPNOTSUPP;
import static dev.fence4j.launcher.kernel.Abi.EPERM;
import static dev.fence4j.launcher.kernel.Abi.O_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.FileCalls;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Operand;
import dev.fence4j.linux.supervisor.kernel.Identity;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.linux.supervisor.kernel.Status;
import dev.fence4j.spi.Access;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Decides changes of mode, owner, times and extended attributes, which Landlock does not cover. It
 * opens the target, checks the open file, and makes the change to that same file.
 */
public record MetadataGate(EffectiveAccess access, JvmAttach attach, Names names) {
  private static final int UNCHANGED = -1;
  private static final int MAX_ATTRIBUTE = 64 << 10;
  private static final int MICROS = 1_000_000;

  public Verdict judge(Call call) throws Errno {
    Operand operand = FileCalls.changed(call);
    try (Descriptor file = open(operand)) {
      Status status = file.status();
      String name = Kernel.readLink(file.link());
      boolean unnamed =
          status.links() == 0 || name.startsWith("pipe:") || name.startsWith("socket:");
      // A file with no name is the child's only if the child holds it.
      boolean allowed =
          unnamed ? call.holds(operand.place()) : isWritable(name, status) || attach.owns(status);
      // A device is granted for its data. Root owns /dev/null, and could close it to all the host.
      if (!allowed || (status.isDevice() && !isTouch(call))) {
        return Verdict.finish(EPERM, name);
      }
      // Root's JVM has capabilities, which the child must not benefit from.
      if (Identity.OWN.isRoot() && status.owner() != Identity.OWN.user()) {
        throw new Errno(EPERM);
      }
      change(call, file.link(), status);
    }
    return Verdict.SUCCEED;
  }

  private static Descriptor open(Operand operand) throws Errno {
    try {
      return Descriptor.open(
          operand.place().throughLink(), O_PATH | (operand.follows() ? 0 : O_NOFOLLOW));
    } catch (Errno e) {
      throw e.number == ENOENT && operand.place().isDescriptor() ? new Errno(EBADF) : e;
    }
  }

  /** Whether it only sets the times to now, as anyone may who can write. */
  private static boolean isTouch(Call call) {
    return switch (call.syscall) {
      case UTIME, UTIMES -> call.pointer(1) == 0;
      case FUTIMESAT, UTIMENSAT -> call.pointer(2) == 0;
      default -> false;
    };
  }

  /**
   * A file in another mount namespace can have any name, so the name must lead back to it. If it
   * has just been renamed, or has lost this one of its names, the folder must be on its mount.
   */
  private boolean isWritable(String name, Status status) {
    if (!name.startsWith("/")) {
      return false;
    }
    String folder = Names.parent(name) + "/";
    return writable(name).filter(status::isSameFile).isPresent()
        || writable(folder).filter(found -> found.mount() == status.mount()).isPresent();
  }

  private Optional<Status> writable(String name) {
    try {
      return access.access(names.path(name)) == Access.WRITE
          ? Optional.of(Status.of(AT_FDCWD, name, AT_SYMLINK_NOFOLLOW))
          : Optional.empty();
    } catch (Errno gone) {
      return Optional.empty();
    }
  }

  private void change(Call call, String file, Status status) throws Errno {
    switch (call.syscall) {
      case CHMOD, FCHMOD -> make(call, Syscall.FCHMODAT, AT_FDCWD, file, call.number(1));
      case FCHMODAT, FCHMODAT2 -> make(call, Syscall.FCHMODAT, AT_FDCWD, file, call.number(2));
      case CHOWN, LCHOWN, FCHOWN -> changeOwner(call, file, status, 1);
      case FCHOWNAT -> changeOwner(call, file, status, 2);
      case UTIME, UTIMES -> make(call, Syscall.UTIMENSAT, AT_FDCWD, file, times(call, 1), 0);
      case FUTIMESAT, UTIMENSAT -> make(call, Syscall.UTIMENSAT, AT_FDCWD, file, times(call, 2), 0);
      case SETXATTR, LSETXATTR, FSETXATTR -> setAttribute(call, file);
      case REMOVEXATTR, LREMOVEXATTR, FREMOVEXATTR ->
          make(call, Syscall.REMOVEXATTR, file, attributeName(call));
      case TRUNCATE -> make(call, Syscall.TRUNCATE, file, call.pointer(1));
      default -> throw new IllegalArgumentException(call.syscall + " changes no metadata");
    }
  }

  /** Makes the call with copied arguments, after checking that they were copied from the caller. */
  private static void make(Call call, Syscall ours, Object... arguments) throws Errno {
    call.expectWaiting();
    Kernel.call(ours, arguments);
  }

  private void changeOwner(Call call, String file, Status status, int argument) throws Errno {
    int user = call.number(argument);
    int group = call.number(argument + 1);
    if ((user != UNCHANGED && user != status.owner())
        || (group != UNCHANGED
            && group != status.group()
            && !Identity.OWN.groups().contains(group))) {
      throw new Errno(EPERM);
    }
    make(call, Syscall.FCHOWNAT, AT_FDCWD, file, user, group, 0);
  }

  /** Two {@code timespec}s, or a null pointer for now. */
  private static Object times(Call call, int argument) throws Errno {
    if (call.pointer(argument) == 0) {
      return 0;
    } else if (call.syscall == Syscall.UTIME) {
      ByteBuffer seconds = call.struct(argument, 16);
      return Kernel.struct(32).putLong(0, seconds.getLong(0)).putLong(16, seconds.getLong(8));
    }
    ByteBuffer times = call.struct(argument, 32);
    for (int at = 8; at < 32 && call.syscall != Syscall.UTIMENSAT; at += 16) {
      if (Long.compareUnsigned(times.getLong(at), MICROS) >= 0) {
        throw new Errno(EINVAL);
      }
      times.putLong(at, times.getLong(at) * 1_000);
    }
    return times;
  }

  private static void setAttribute(Call call, String file) throws Errno {
    if (Long.compareUnsigned(call.pointer(3), MAX_ATTRIBUTE) > 0) {
      throw new Errno(E2BIG);
    }
    ByteBuffer value = call.struct(2, call.number(3));
    make(
        call, Syscall.SETXATTR, file, attributeName(call), value, value.capacity(), call.number(4));
  }

  /** The other namespaces need a capability, and one of them grants capabilities. */
  private static String attributeName(Call call) throws Errno {
    String name = call.string(1);
    if (!name.startsWith("user.") && !name.startsWith("system.")) {
      throw new Errno(EOPNOTSUPP);
    }
    return name;
  }
}

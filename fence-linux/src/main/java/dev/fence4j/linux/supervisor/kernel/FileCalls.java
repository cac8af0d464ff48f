package dev.fence4j.linux.supervisor.kernel;

import static dev.fence4j.launcher.kernel.Abi.AT_EMPTY_PATH;
import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.ENOENT;
import static dev.fence4j.launcher.kernel.Abi.O_ACCMODE;
import static dev.fence4j.launcher.kernel.Abi.O_CREAT;
import static dev.fence4j.launcher.kernel.Abi.O_EXCL;
import static dev.fence4j.launcher.kernel.Abi.O_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;
import static dev.fence4j.launcher.kernel.Abi.O_TRUNC;
import static dev.fence4j.launcher.kernel.Abi.O_WRONLY;

import dev.fence4j.linux.supervisor.kernel.Call.Place;
import java.util.List;

/** Reads which files a call names, and what it means to do with each. */
public final class FileCalls {
  private static final int NONE = -1;

  /** What a call does with a path. If the path is not as stated, it fails under any policy. */
  public enum Use {
    /** It exists, and is read or run. */
    READ,
    /** It exists, and is changed. */
    CHANGE,
    /** It is changed, or made. */
    CHANGE_OR_MAKE,
    /** It is read, or made. */
    READ_OR_MAKE,
    /** It does not exist, and is made. */
    MAKE,
    /** It exists, and leaves its folder. */
    REMOVE,
    /** Something takes its place in its folder. */
    REPLACE;

    public boolean mayMake() {
      return this == MAKE || this == CHANGE_OR_MAKE || this == REPLACE;
    }
  }

  public record Operand(Place place, Use use, boolean follows) {}

  private FileCalls() {}

  public static List<Operand> of(Call call) throws Errno {
    return switch (call.syscall) {
      case OPEN, CREAT -> opened(call, NONE, 0);
      case OPENAT, OPENAT2 -> opened(call, 0, 1);
      case EXECVE -> List.of(operand(call, NONE, 0, Use.READ, 0));
      case EXECVEAT -> List.of(operand(call, 0, 1, Use.READ, call.number(4)));
      case MKDIR, MKNOD -> List.of(entry(call, NONE, 0, Use.MAKE));
      case MKDIRAT, MKNODAT -> List.of(entry(call, 0, 1, Use.MAKE));
      case SYMLINK -> List.of(entry(call, NONE, 1, Use.MAKE));
      case SYMLINKAT -> List.of(entry(call, 1, 2, Use.MAKE));
      case UNLINK, RMDIR -> List.of(entry(call, NONE, 0, Use.REMOVE));
      case UNLINKAT -> List.of(entry(call, 0, 1, Use.REMOVE));
      case LINK -> List.of(entry(call, NONE, 0, Use.CHANGE), entry(call, NONE, 1, Use.MAKE));
      case LINKAT -> List.of(entry(call, 0, 1, Use.CHANGE), entry(call, 2, 3, Use.MAKE));
      case RENAME -> List.of(entry(call, NONE, 0, Use.REMOVE), entry(call, NONE, 1, Use.REPLACE));
      case RENAMEAT, RENAMEAT2 ->
          List.of(entry(call, 0, 1, Use.REMOVE), entry(call, 2, 3, Use.REPLACE));
      default -> List.of(changed(call));
    };
  }

  /** The one file of a call that changes its mode, owner, times, attributes or length. */
  public static Operand changed(Call call) throws Errno {
    return switch (call.syscall) {
      case CHMOD, CHOWN, UTIME, UTIMES, SETXATTR, REMOVEXATTR, TRUNCATE ->
          operand(call, NONE, 0, Use.CHANGE, 0);
      case LCHOWN, LSETXATTR, LREMOVEXATTR -> entry(call, NONE, 0, Use.CHANGE);
      case FCHMOD, FCHOWN, FSETXATTR, FREMOVEXATTR -> descriptor(call);
      case FCHMODAT -> operand(call, 0, 1, Use.CHANGE, 0);
      case FCHMODAT2 -> operand(call, 0, 1, Use.CHANGE, call.number(3));
      case FCHOWNAT -> operand(call, 0, 1, Use.CHANGE, call.number(4));
      case FUTIMESAT ->
          call.pointer(1) == 0 ? descriptor(call) : operand(call, 0, 1, Use.CHANGE, 0);
      case UTIMENSAT ->
          call.pointer(1) == 0 ? descriptor(call) : operand(call, 0, 1, Use.CHANGE, call.number(3));
      default -> throw new IllegalArgumentException(call.syscall + " names no file");
    };
  }

  public static int openFlags(Call call) throws Errno {
    return switch (call.syscall) {
      case OPEN -> call.number(1);
      case CREAT -> O_CREAT | O_WRONLY | O_TRUNC;
      case OPENAT2 -> call.struct(2, Long.BYTES).getInt(0);
      default -> call.number(2);
    };
  }

  private static List<Operand> opened(Call call, int folder, int path) throws Errno {
    int flags = openFlags(call);
    if ((flags & O_PATH) != 0) {
      return List.of();
    }
    Use use = (flags & (O_ACCMODE | O_TRUNC)) == 0 ? Use.READ : Use.CHANGE;
    if ((flags & O_CREAT) != 0) {
      Use either = use == Use.READ ? Use.READ_OR_MAKE : Use.CHANGE_OR_MAKE;
      use = (flags & O_EXCL) == 0 ? either : Use.MAKE;
    }
    boolean follows = use != Use.MAKE && (flags & O_NOFOLLOW) == 0;
    return List.of(operand(call, folder, path, use, follows ? 0 : AT_SYMLINK_NOFOLLOW));
  }

  private static Operand descriptor(Call call) {
    return new Operand(new Place(call.proc("fd/" + call.number(0)), ""), Use.CHANGE, true);
  }

  private static Operand entry(Call call, int folder, int path, Use use) throws Errno {
    return operand(call, folder, path, use, AT_SYMLINK_NOFOLLOW);
  }

  private static Operand operand(Call call, int folder, int path, Use use, int flags) throws Errno {
    String name = call.string(path);
    if (name.isEmpty() && (flags & AT_EMPTY_PATH) == 0) {
      throw new Errno(ENOENT);
    }
    Place place = call.place(folder == NONE ? AT_FDCWD : call.number(folder), name);
    return new Operand(place, use, place.isDescriptor() || (flags & AT_SYMLINK_NOFOLLOW) == 0);
  }
}

package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.ENFILE;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.FileCalls.Operand;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The one thing that a child may make in a shared /tmp: the socket named after its own process id,
 * where a JVM waits to be attached to. Inline mocks need it, and no option moves it.
 */
final class JvmAttach implements AutoCloseable {
  private static final String PREFIX = "/tmp/.java_pid";
  private static final String DRAFT = ".tmp";
  private static final int LIMIT = 4_096;

  private final boolean needed;
  private final Map<String, Status> made = new HashMap<>();

  JvmAttach(EffectiveAccess access) {
    needed = access.access(Path.of("/tmp")) != Access.WRITE;
  }

  /** A JVM binds under this name, sets the mode, and then renames. */
  boolean isDraft(Call call, String path) throws Errno {
    return needed
        && path.startsWith(PREFIX)
        && path.equals(PREFIX + ProcessTree.processOf(call.thread) + DRAFT);
  }

  void bind(Descriptor socket, Address draft) throws Errno {
    if (made.size() >= LIMIT) {
      throw new Errno(ENFILE);
    }
    draft.use(Syscall.BIND, socket);
    made.put(draft.name(), statusOf(draft.name()));
  }

  boolean owns(Status file) {
    return file.isSocket() && made.values().stream().anyMatch(file::isSameFile);
  }

  /** Answers the call if it is that rename. */
  boolean renamed(Call call, List<Operand> operands) throws Errno {
    String draft = operands.get(0).place().throughLink();
    String name = operands.get(1).place().throughLink();
    Status socket = made.get(draft);
    if (socket == null || !draft.equals(name + DRAFT)) {
      return false;
    }
    // An earlier process with this id may have left its socket. Nothing else is replaced.
    int flags = isSocket(name) ? 0 : 1;
    Kernel.call(Syscall.RENAMEAT2, AT_FDCWD, draft, AT_FDCWD, name, flags);
    made.remove(draft);
    made.put(name, socket);
    call.finish(0);
    return true;
  }

  private static boolean isSocket(String path) {
    try {
      return statusOf(path).isSocket();
    } catch (Errno absent) {
      return false;
    }
  }

  private static Status statusOf(String path) throws Errno {
    return Status.of(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
  }

  @Override
  public void close() {
    made.forEach(
        (path, socket) -> {
          try {
            if (statusOf(path).isSameFile(socket)) {
              Kernel.call(Syscall.UNLINKAT, AT_FDCWD, path, 0);
            }
          } catch (Errno alreadyGone) {
            // Someone has tidied /tmp.
          }
        });
  }
}

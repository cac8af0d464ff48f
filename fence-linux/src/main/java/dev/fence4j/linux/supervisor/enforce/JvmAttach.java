package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;
import static dev.fence4j.launcher.kernel.Abi.ENFILE;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.kernel.Address;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Operand;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;
import dev.fence4j.linux.supervisor.kernel.Status;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Lets a child make one file in a shared /tmp: a JVM's attach socket, which is named after its
 * process id. Inline mocks need that socket, and no JVM option moves it.
 */
public final class JvmAttach implements AutoCloseable {
  private static final String PREFIX = "/tmp/.java_pid";
  private static final String TEMPORARY = ".tmp";
  private static final int LIMIT = 4_096;

  private final boolean needed;
  private final Map<String, Status> made = new HashMap<>();

  public JvmAttach(EffectiveAccess access) {
    needed = access.access(Path.of("/tmp")) != Access.WRITE;
  }

  /** A JVM binds under this name, sets the mode, and then renames. */
  boolean isTemporaryName(Call call, String path) throws Errno {
    return needed
        && path.startsWith(PREFIX)
        && path.equals(PREFIX + ProcessTree.processOf(call.thread) + TEMPORARY);
  }

  void bind(Descriptor socket, Address temporary) throws Errno {
    if (made.size() >= LIMIT) {
      throw new Errno(ENFILE);
    }
    temporary.use(Syscall.BIND, socket);
    made.put(temporary.name(), statusOf(temporary.name()));
  }

  boolean owns(Status file) {
    return file.isSocket() && made.values().stream().anyMatch(file::isSameFile);
  }

  /** Makes the rename if it is that one, and returns whether it was. */
  public boolean renamed(List<Operand> operands) throws Errno {
    String temporary = operands.get(0).place().throughLink();
    String name = operands.get(1).place().throughLink();
    Status socket = made.get(temporary);
    if (socket == null || !temporary.equals(name + TEMPORARY)) {
      return false;
    }
    // An earlier process with this id may have left its socket. Nothing else is replaced.
    int flags = isSocket(name) ? 0 : 1;
    Kernel.call(Syscall.RENAMEAT2, AT_FDCWD, temporary, AT_FDCWD, name, flags);
    made.remove(temporary);
    made.put(name, socket);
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

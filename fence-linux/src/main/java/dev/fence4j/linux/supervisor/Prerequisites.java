package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.EBUSY;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.ESRCH;
import static dev.fence4j.launcher.kernel.Abi.O_PATH;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.kernel.Sysctl;
import dev.fence4j.linux.supervisor.kernel.Descriptor;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Libc;
import dev.fence4j.linux.supervisor.kernel.NativeThreads;
import dev.fence4j.linux.supervisor.kernel.SocketTable;
import java.nio.file.Path;
import java.util.Optional;

/** Checks whether a supervisor can work on this machine, and explains why not. */
public final class Prerequisites {

  private Prerequisites() {}

  /** Why a listener could not be made. */
  public static String explain(int errno) {
    return switch (errno) {
      case EBUSY ->
          "another supervisor watches this process, and the kernel allows only one (under WSL2,"
              + " mirrored networking is one: set networkingMode=NAT in .wslconfig)";
      case ESRCH -> "/proc belongs to another PID namespace";
      case EINVAL -> "the kernel is older than Linux 5.19";
      default -> "the kernel refuses a seccomp listener (error " + errno + ")";
    };
  }

  /** Under Yama's stricter settings not even a parent may inspect its child. */
  public static Optional<String> inspectionProblem(boolean root) {
    int scope = Sysctl.ptraceScope();
    return scope > (root ? 2 : 1)
        ? Optional.of("kernel.yama.ptrace_scope is " + scope + ", and must be 0 or 1")
        : Optional.empty();
  }

  /** Loads JNA while the trial runs, since loading takes a seventh of a JVM's first launch. */
  public static void loadMeanwhile(Path launcher) {
    NativeThreads.execute(
        () -> {
          try {
            Libc.load(launcher);
          } catch (FenceException | LinkageError e) {
            // The launch's own call fails in the same way, and reports it.
          }
        });
  }

  /** Whether the supervisor can tell the launch's UDP ports from the host's. JNA must be loaded. */
  public static boolean listsUdpSockets() {
    try (SocketTable table = SocketTable.ofHost()) {
      table.udpSockets(1);
      return true;
    } catch (Errno e) {
      return false;
    } finally {
      NativeThreads.unbindLater();
    }
  }

  /** Loads JNA, and tries on the JVM the calls that an enforcing supervisor and its broker need. */
  public static Optional<String> nativeProblem(Path launcher, boolean borrows)
      throws FenceException {
    String step = "load JNA";
    try {
      Libc.load(launcher);
      int self = (int) ProcessHandle.current().pid();
      step = "list sockets with sock_diag";
      try (SocketTable table = SocketTable.ofHost()) {
        table.tcpListeners(1);
        table.unixListeners();
      }
      step = "call pidfd_getfd";
      if (borrows) {
        try (Descriptor root = Descriptor.open("/", O_PATH)) {
          Descriptor.borrow(self, root.number).close();
        }
      }
      return Optional.empty();
    } catch (Errno | LinkageError e) {
      return Optional.of("the JVM cannot " + step + " (" + e.getMessage() + ")");
    } finally {
      NativeThreads.unbindLater();
    }
  }
}

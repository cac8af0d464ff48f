package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AF_NETLINK;
import static dev.fence4j.launcher.kernel.Abi.EBUSY;
import static dev.fence4j.launcher.kernel.Abi.EINVAL;
import static dev.fence4j.launcher.kernel.Abi.SOCK_DGRAM;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.kernel.Sysctl;
import java.nio.file.Path;
import java.util.Optional;

/** Finds out what would keep a supervisor from its work on this machine. */
public final class Prerequisites {
  private static final int NETLINK_SOCK_DIAG = 4;

  private Prerequisites() {}

  /** Why a listener could not be made. */
  public static String explain(int errno) {
    return switch (errno) {
      case EBUSY ->
          "another supervisor watches this process, and the kernel allows only one (under WSL2,"
              + " mirrored networking is one: set networkingMode=NAT in .wslconfig)";
      case EINVAL -> "the kernel is older than Linux 5.19";
      default -> "the kernel refuses a seccomp listener (error " + errno + ")";
    };
  }

  /** Under Yama's stricter settings not even a parent may look at its child. */
  public static Optional<String> inspectionProblem(boolean root) {
    int scope = Sysctl.ptraceScope();
    return scope > (root ? 2 : 1)
        ? Optional.of("kernel.yama.ptrace_scope is " + scope + ", and must be 0 or 1")
        : Optional.empty();
  }

  /** Loads JNA beside the trial, since it is a seventh of a JVM's first launch. */
  public static void loadMeanwhile(Path launcher) {
    Supervisor.THREADS.execute(
        () -> {
          try {
            Libc.load(launcher);
          } catch (FenceException | LinkageError e) {
            // The launch's own call fails in the same way, and reports it.
          }
        });
  }

  /** Loads JNA, and tries on the JVM itself what a supervisor that decides does to a child. */
  public static Optional<String> nativeProblem(Path launcher, boolean borrows)
      throws FenceException {
    String step = "load JNA";
    try {
      Libc.load(launcher);
      int self = (int) ProcessHandle.current().pid();
      step = "call process_vm_readv";
      Kernel.readOwnMemory(self);
      step = "list sockets with sock_diag";
      Descriptor socket = Kernel.socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
      try (SocketTable table = new SocketTable(socket)) {
        table.tcpListeners(1);
        table.unixListeners();
        step = "call pidfd_getfd";
        if (borrows) {
          SocketGate.borrow(self, socket.number).close();
        }
      }
      return Optional.empty();
    } catch (Errno | LinkageError e) {
      return Optional.of("the JVM cannot " + step + " (" + e.getMessage() + ")");
    } finally {
      Supervisor.unbindLater();
    }
  }
}

package dev.fence4j.kubernetes.internal.render;

import dev.fence4j.launcher.kernel.Abi;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.RefusedCalls;
import dev.fence4j.launcher.kernel.SeccompProgram;
import dev.fence4j.launcher.kernel.Syscall;

/**
 * The seccomp program of a pod's commands, which with {@code broker/loopback.c} closes the network.
 */
final class PodFilter {
  private static final int EVERY_PROCESS = -1;

  private PodFilter() {}

  /** In the trial no connection is failed early, so that it shows what really stops one. */
  static String program(Architecture architecture, boolean isTrial) {
    SeccompProgram program = new SeccompProgram(architecture, true);
    RefusedCalls.addCommon(program);
    RefusedCalls.addSession(program);
    RefusedCalls.addListeners(program);
    program.when(RefusedCalls.NO_SUCH_FAMILY, Syscall.SOCKET, SeccompProgram.is(0, Abi.AF_INET6));
    program.when(SeccompProgram.TRAP, Syscall.SOCKET, SeccompProgram.is(0, Abi.AF_INET));
    if (!isTrial) {
      program.always(SeccompProgram.TRAP, Syscall.CONNECT);
    }
    // That would also kill the process that holds the stream, and so lose the command's changes.
    program.when(RefusedCalls.DENIED, Syscall.KILL, SeccompProgram.is(0, EVERY_PROCESS));
    return program.toHex();
  }
}

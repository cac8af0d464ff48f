package dev.fence4j.linux.supervisor.enforce;

import static dev.fence4j.launcher.kernel.Abi.EPERM;

import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.Errno;
import dev.fence4j.linux.supervisor.kernel.Kernel;
import dev.fence4j.linux.supervisor.kernel.ProcessTree;

/**
 * Decides calls that signal or adjust a process by its id, where there is no PID namespace to hide
 * the host's. The id is in a register, so the child cannot change it after the verdict.
 */
public record ProcessGate(ProcessTree tree) {

  public Verdict judge(Call call) throws Errno {
    int id =
        switch (call.syscall) {
          case FCNTL -> call.number(2);
          case SETPRIORITY, IOPRIO_SET -> call.number(1);
          default -> call.number(0);
        };
    boolean ownGroup = id == 0 && call.syscall == Syscall.KILL;
    int target = ownGroup ? -ProcessTree.groupOf(call.thread) : id;
    if (target >= -1 ? target <= 0 || !tree.includes(target) : !tree.includesGroup(-target)) {
      // Signal 0 only asks whether a process is there.
      boolean onlyAsks = call.syscall == Syscall.KILL && call.number(1) == 0;
      return Verdict.finish(EPERM, onlyAsks ? null : Integer.toString(target));
    }
    if (!ownGroup) {
      return Verdict.PROCEED;
    }
    // If the kernel ran the call, it would signal whichever group the caller had joined by then.
    call.expectWaiting();
    Kernel.call(Syscall.KILL, target, call.number(1));
    return Verdict.SUCCEED;
  }
}

package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.EPERM;

import dev.fence4j.Event;
import dev.fence4j.launcher.kernel.Syscall;

/**
 * Calls that signal or adjust a process by its id, where there is no PID namespace to hide the
 * host's. The id is in a register, so the child cannot change it after the verdict.
 */
final class ProcessGate {
  private final ProcessTree tree;
  private final Reporter reporter;

  ProcessGate(ProcessTree tree, Reporter reporter) {
    this.tree = tree;
    this.reporter = reporter;
  }

  void answer(Call call) throws Errno {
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
      if (call.syscall != Syscall.KILL || call.number(1) != 0) {
        reporter.report(call, Event.SIGNAL, Integer.toString(target), false);
      }
      throw new Errno(EPERM);
    }
    if (ownGroup) {
      // Let through, it would go to whichever group the caller had joined by then.
      call.expectWaiting();
      Kernel.call(Syscall.KILL, target, call.number(1));
      call.finish(0);
    } else {
      call.proceed();
    }
  }
}

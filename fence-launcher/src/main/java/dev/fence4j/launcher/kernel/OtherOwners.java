package dev.fence4j.launcher.kernel;

import static dev.fence4j.launcher.kernel.SeccompProgram.fail;
import static dev.fence4j.launcher.kernel.SeccompProgram.isNot;

import java.util.List;

/**
 * The calls by which root gives a file to another user or group. Root has no capability in a
 * launch, so the kernel refuses them, and tar and cp -a then fail.
 */
public final class OtherOwners {
  private static final int ROOT = 0;
  private static final int UNCHANGED = -1;

  private OtherOwners() {}

  /** For a launch with no broker to answer them: they succeed, and change nothing. */
  public static void ignore(SeccompProgram program) {
    add(program, fail(0));
  }

  public static void add(SeccompProgram program, int action) {
    for (Syscall call : List.of(Syscall.CHOWN, Syscall.LCHOWN, Syscall.FCHOWN, Syscall.FCHOWNAT)) {
      int user = call == Syscall.FCHOWNAT ? 2 : 1;
      program.when(action, call, isNot(user, ROOT, UNCHANGED));
      program.when(action, call, isNot(user + 1, ROOT, UNCHANGED));
    }
  }
}

package dev.fence4j.linux.supervisor;

import static dev.fence4j.launcher.kernel.Abi.AT_FDCWD;
import static dev.fence4j.launcher.kernel.Abi.AT_SYMLINK_NOFOLLOW;

import dev.fence4j.Event;
import dev.fence4j.launcher.kernel.Syscall;
import dev.fence4j.linux.supervisor.FileCalls.Operand;
import dev.fence4j.linux.supervisor.FileCalls.Use;
import dev.fence4j.linux.supervisor.Lookups.Found;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Infers from the policy what becomes of a file call, and reports it. It decides nothing: the child
 * can change a path after it was read.
 */
final class FileWatcher {
  /** Every JVM tries these, and does without. */
  private static final List<String> NOISE =
      List.of("/tmp/hsperfdata_", "/tmp/.java_pid", "/tmp/.attach_pid");

  /** The mode of a descriptor's link in /proc says what it is open for. */
  private static final int OPEN_TO_READ = 0400;

  private static final int OPEN_TO_WRITE = 0200;

  private final Lookups lookups = new Lookups();
  private final EffectiveAccess access;
  private final Names names;
  private final Reporter reporter;

  FileWatcher(EffectiveAccess access, Names names, Reporter reporter) {
    this.access = access;
    this.names = names;
    this.reporter = reporter;
  }

  /** Returns where the operand leads, or null if the call fails whatever the policy is. */
  @Nullable Found watch(Call call, Operand operand) throws Errno {
    String spelt = call.spell(operand.place());
    if (!spelt.startsWith("/") || isOwnProcess(spelt) || needsNoRule(call, operand, spelt)) {
      return null;
    }
    Use use = operand.use();
    Found found = lookups.find(spelt, operand.follows());
    if (use == Use.READ_OR_MAKE) {
      use = found.exists() ? Use.READ : Use.MAKE;
    }
    boolean mayMake = use == Use.MAKE || use == Use.CHANGE_OR_MAKE || use == Use.REPLACE;
    if (use == Use.REMOVE) {
      lookups.forget();
    }
    if (!found.exists() && !mayMake) {
      return null;
    } else if (isNoise(found.path())) {
      return found;
    }
    Path path = names.path(found.path());
    if (mayMake) {
      access.creating(path);
    }
    if (use == Use.MAKE && found.exists()) {
      return null;
    }
    String operation = use == Use.READ ? Event.READ : Event.WRITE;
    reporter.report(call, operation, found.path(), allows(path, use));
    return found;
  }

  /** A file in memory; or a standard stream that is opened again, for what it is open for. */
  private static boolean needsNoRule(Call call, Operand operand, String spelt) throws Errno {
    boolean held = call.holds(operand.place());
    if (held && spelt.startsWith("/memfd:")) {
      return true;
    } else if (!(held || spelt.startsWith("/dev/pts/"))
        || !(SupervisorConfig.OPENS.contains(call.syscall) || call.syscall == Syscall.CREAT)) {
      return false;
    }
    int needed = operand.use() == Use.READ ? OPEN_TO_READ : OPEN_TO_WRITE;
    for (int stream = 0; stream <= 2; stream++) {
      String link = call.proc("fd/" + stream);
      if (ProcessTree.text(link).equals(spelt)
          && (Status.of(AT_FDCWD, link, AT_SYMLINK_NOFOLLOW).mode() & needed) != 0) {
        return true;
      }
    }
    return false;
  }

  private static boolean isOwnProcess(String path) {
    return path.startsWith("/proc/self/") || path.startsWith("/proc/thread-self/");
  }

  private static boolean isNoise(String path) {
    return path.startsWith("/tmp/") && NOISE.stream().anyMatch(path::startsWith);
  }

  private boolean allows(Path path, Use use) {
    Access granted = access.access(path);
    Path folder = path.getParent();
    return switch (use) {
      case READ -> granted != Access.NONE;
      case CHANGE, CHANGE_OR_MAKE, READ_OR_MAKE, MAKE -> granted == Access.WRITE;
      case REMOVE, REPLACE ->
          granted == Access.WRITE
              && folder != null
              && access.access(folder) == Access.WRITE
              && !access.pins(path);
    };
  }
}

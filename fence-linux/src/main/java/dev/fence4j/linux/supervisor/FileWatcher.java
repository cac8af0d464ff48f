package dev.fence4j.linux.supervisor;

import dev.fence4j.Event;
import dev.fence4j.linux.supervisor.FileCalls.Operand;
import dev.fence4j.linux.supervisor.FileCalls.Use;
import dev.fence4j.linux.supervisor.Lookups.Found;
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

  private final Lookups lookups = new Lookups();
  private final Boundary boundary;
  private final Names names;
  private final Reporter reporter;

  FileWatcher(Boundary boundary, Names names, Reporter reporter) {
    this.boundary = boundary;
    this.names = names;
    this.reporter = reporter;
  }

  /** Returns where the operand leads, or null if the call fails whatever the policy is. */
  @Nullable Found watch(Call call, Operand operand) throws Errno {
    String spelt = call.spell(operand.place());
    if (!spelt.startsWith("/") || isOwnProcess(spelt)) {
      return null;
    }
    Use use = operand.use();
    boolean mayMake = use == Use.MAKE || use == Use.CHANGE_OR_MAKE || use == Use.REPLACE;
    Found found = lookups.find(spelt, operand.follows());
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
      boundary.creating(path);
    }
    if (use == Use.MAKE && found.exists()) {
      return null;
    }
    String operation = use == Use.READ ? Event.READ : Event.WRITE;
    reporter.report(call, operation, found.path(), allows(path, use));
    return found;
  }

  private static boolean isOwnProcess(String path) {
    return path.startsWith("/proc/self/") || path.startsWith("/proc/thread-self/");
  }

  private static boolean isNoise(String path) {
    return path.startsWith("/tmp/") && NOISE.stream().anyMatch(path::startsWith);
  }

  private boolean allows(Path path, Use use) {
    Access access = boundary.access(path);
    Path folder = path.getParent();
    return switch (use) {
      case READ -> access != Access.NONE;
      case CHANGE, CHANGE_OR_MAKE, MAKE -> access == Access.WRITE;
      case REMOVE, REPLACE ->
          access == Access.WRITE
              && folder != null
              && boundary.access(folder) == Access.WRITE
              && !boundary.pins(path);
    };
  }
}

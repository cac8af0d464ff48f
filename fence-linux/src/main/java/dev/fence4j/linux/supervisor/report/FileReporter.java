package dev.fence4j.linux.supervisor.report;

import dev.fence4j.Event;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.kernel.Call;
import dev.fence4j.linux.supervisor.kernel.FileCalls.Use;
import dev.fence4j.linux.supervisor.kernel.Names;
import dev.fence4j.spi.Access;
import java.nio.file.Path;
import java.util.List;

/**
 * Infers from the policy what becomes of a file call, and reports it. It decides nothing: the child
 * can change a path after it was read.
 */
public record FileReporter(EffectiveAccess access, Names names, Reporter reporter) {
  /** Every JVM tries these paths and works without them, so they are not reported. */
  private static final List<String> NOISE =
      List.of("/tmp/hsperfdata_", "/tmp/.java_pid", "/tmp/.attach_pid");

  /** Reports the call's use of a real path. */
  public void report(Call call, String real, boolean exists, Use use) {
    if (real.startsWith("/tmp/") && NOISE.stream().anyMatch(real::startsWith)) {
      return;
    }
    Path path = names.path(real);
    if (use.mayMake()) {
      access.creating(path);
    }
    // Making what exists fails whatever the policy is.
    if (use != Use.MAKE || !exists) {
      reporter.report(call, use == Use.READ ? Event.READ : Event.WRITE, real, allows(path, use));
    }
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

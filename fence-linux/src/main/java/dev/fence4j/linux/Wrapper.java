package dev.fence4j.linux;

import dev.fence4j.Mode;
import dev.fence4j.Watching;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.linux.supervisor.Supervisor;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.util.List;

/** What both backends render: the seccomp program, its supervisor and the launcher's argv. */
final class Wrapper {
  private Wrapper() {}

  /** Monitor is the same on both backends, except for the verdicts that it reports. */
  static Wrapping monitor(WrapRequest request, EffectiveAccess access) {
    LauncherScript script =
        new LauncherScript(request, Platform.of(request.mechanism()).launcher());
    script.monitor();
    return wrap(request, script, script.direct(), Guard.NOTHING, access).build();
  }

  /** Ends the script. {@code argv} starts the launcher's {@code inside}, directly or by bwrap. */
  static Wrapping.Builder wrap(
      WrapRequest request,
      LauncherScript script,
      List<String> argv,
      Guard guard,
      EffectiveAccess access) {
    Platform platform = Platform.of(request.mechanism());
    SupervisorConfig config =
        new SupervisorConfig(
            guard,
            request.watch() && platform.cannotWatch().isEmpty(),
            request.mode() == Mode.MONITOR,
            !argv.equals(script.direct()),
            request.openNetwork(),
            request.terminal(),
            platform.landlock());
    Supervisor supervisor = new Supervisor(config, request, access, platform.launcher());
    if (!config.isNeeded() || supervisor.isOptional()) {
      script.seccomp(SyscallRules.program(config, false));
    }
    if (config.isNeeded()) {
      script.seccompSupervised(SyscallRules.program(config, true), supervisor.socket());
    }
    Wrapping.Builder wrapping = script.outside(argv, request.environment());
    if (config.isNeeded()) {
      wrapping.companion(supervisor);
    }
    if (request.watch() && platform.cannotWatch().isPresent()) {
      String reason = platform.cannotWatch().get();
      wrapping.warning("Refusals are read from output alone: " + reason + ".");
      wrapping.companion(
          observer -> {
            observer.watching(Watching.unavailable(reason));
            return () -> {};
          });
    }
    return wrapping;
  }
}

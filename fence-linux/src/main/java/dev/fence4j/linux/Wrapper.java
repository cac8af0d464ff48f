package dev.fence4j.linux;

import dev.fence4j.Mode;
import dev.fence4j.Watching;
import dev.fence4j.launcher.CommandScript;
import dev.fence4j.launcher.Words;
import dev.fence4j.linux.supervisor.Supervisor;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.GeneratedFile;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What both backends render alike: {@code launcher watch -- ... launcher run}, with the seccomp
 * program and its supervisor.
 */
final class Wrapper {
  /** {@code watch} passes a descriptor for each of its options, from this one on. */
  private static final int FIRST_PASSED = 4;

  final Words script = new Words();
  private final WrapRequest request;
  private final Platform platform;
  private final Path control;
  private final List<Object> options = new ArrayList<>();

  Wrapper(WrapRequest request, Platform platform) {
    this.request = request;
    this.platform = platform;
    control = request.folder().resolve("control");
    pass("--control", control);
    pass("--lock", request.ownerLock());
  }

  /** Monitor is the same on both backends, but for the boundary that its verdicts are those of. */
  static Wrapping monitor(WrapRequest request, Platform platform, EffectiveAccess access) {
    Wrapper wrapper = new Wrapper(request, platform);
    wrapper.script.add("only-watched");
    return wrapper.finish(Guard.NOTHING, access, List.of()).build();
  }

  /** Has {@code watch} open something, and returns the descriptor that it passes on. */
  int pass(String option, Path path) {
    options.addAll(List.of(option, path));
    return FIRST_PASSED + options.size() / 2 - 1;
  }

  /** Ends the script. {@code bwrap} is the argv that encloses {@code run}, if any. */
  Wrapping.Builder finish(Guard guard, EffectiveAccess access, List<Object> bwrap) {
    SupervisorConfig config =
        new SupervisorConfig(
            guard,
            request.watch() && platform.cannotWatch().isEmpty(),
            request.mode() == Mode.MONITOR,
            !bwrap.isEmpty(),
            request.openNetwork(),
            request.terminal(),
            platform.landlock());
    Supervisor supervisor = new Supervisor(config, request, access, platform.launcher());
    if (!config.isNeeded() || supervisor.isOptional()) {
      script.addHidden("seccomp", SyscallRules.program(config, false), "(refusals)");
    }
    if (config.isNeeded()) {
      script.add("supervisor", pass("--try-connect", supervisor.socket()));
      script.addHidden("supervise", SyscallRules.program(config, true), "(refusals-and-traps)");
    }
    GeneratedFile file = CommandScript.finish(script, request, platform.launcher());
    // Only a script that bubblewrap mounts for has paths to guard.
    int scriptFd = pass(bwrap.isEmpty() ? "--take" : "--script", file.path());

    List<Object> argv = new ArrayList<>(List.of(platform.launcher(), "watch"));
    argv.addAll(options);
    if (bwrap.isEmpty()) {
      // With no mounts, Landlock and the supervisor judge a stream's file like any other.
      argv.add("--pass-files");
    }
    argv.addAll(request.terminal() ? List.of("--terminal", "--") : List.of("--"));
    argv.addAll(bwrap);
    argv.addAll(List.of(platform.launcher(), "run", scriptFd));
    Wrapping.Builder wrapping =
        Wrapping.builder(argv.stream().map(Object::toString).toList())
            .file(file)
            .controlSocket(control);
    if (config.isNeeded()) {
      wrapping.companion(supervisor);
    }
    platform
        .cannotWatch()
        .filter(why -> request.watch())
        .ifPresent(why -> unwatched(wrapping, why));
    return wrapping;
  }

  private static void unwatched(Wrapping.Builder wrapping, String reason) {
    wrapping.warning("Refusals are read from output alone: " + reason + ".");
    wrapping.companion(
        observer -> {
          observer.watching(Watching.unavailable(reason));
          return () -> {};
        });
  }
}

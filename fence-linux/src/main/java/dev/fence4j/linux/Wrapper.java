package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.Mode;
import dev.fence4j.Watching;
import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.util.Text;
import dev.fence4j.launcher.limits.LimitRenderer;
import dev.fence4j.launcher.script.BrokerDirective;
import dev.fence4j.launcher.script.LauncherScript;
import dev.fence4j.linux.files.PathTable;
import dev.fence4j.linux.supervisor.Supervisor;
import dev.fence4j.linux.supervisor.config.EffectiveAccess;
import dev.fence4j.linux.supervisor.config.SupervisorConfig;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Broker;
import dev.fence4j.linux.supervisor.config.SupervisorConfig.Guard;
import dev.fence4j.spi.WrapRequest;
import dev.fence4j.spi.Wrapping;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What both backends render: the seccomp program, the broker's options, the supervisor and the
 * argv.
 */
final class Wrapper {
  private final WrapRequest request;
  private final LauncherScript script;
  private final List<String> argv;
  private final Platform platform;
  private final SupervisorConfig config;

  /** {@code argv} starts the launcher's {@code inside}, directly or by bwrap. */
  Wrapper(
      WrapRequest request, LauncherScript script, List<String> argv, Guard guard, Broker broker) {
    this.request = request;
    this.script = script;
    this.argv = argv;
    platform = Platform.of(request.mechanism());
    config =
        new SupervisorConfig(
            guard,
            broker,
            request.watch() && platform.cannotWatch().isEmpty(),
            request.mode() == Mode.MONITOR,
            !argv.equals(script.direct()),
            request.openNetwork(),
            request.proxy().isPresent(),
            request.terminal(),
            platform.root(),
            platform.landlock());
  }

  /** Monitor is the same on both backends, except for the verdicts that it reports. */
  static Wrapping monitor(WrapRequest request, EffectiveAccess access) throws FenceException {
    LauncherScript script =
        new LauncherScript(request, Platform.of(request.mechanism()).launcher());
    script.monitor();
    script.broker(BrokerDirective.WRITABLE, "/");
    return new Wrapper(request, script, script.direct(), Guard.NOTHING, Broker.WATCHES)
        .finish(access, WrapRequest::environment)
        .build();
  }

  Wrapping.Builder wrap(
      PathTable table,
      EffectiveAccess access,
      Function<WrapRequest, Map<String, String>> environment)
      throws FenceException {
    if (config.traps()) {
      table.writeTo(script);
    }
    Optional<Path> gitSocket = config.broker() == Broker.WATCHES ? Optional.empty() : addGitRules();
    Wrapping.Builder wrapping = finish(access, environment);
    gitSocket.ifPresent(wrapping::gitSocket);
    for (Path grant : table.splitGrants()) {
      wrapping.warning(
          "A hidden path in "
              + Text.quoted(grant)
              + " may hold a program. To keep that from running, only the"
              + " first 32 programs in new entries of the folders above it can be run.");
    }
    return wrapping;
  }

  private Optional<Path> addGitRules() {
    GitRules git = GitRules.of(request.files());
    if (git.roots().isEmpty()) {
      return Optional.empty();
    }
    git.roots().forEach(root -> script.broker(BrokerDirective.WORKSPACE, root));
    git.discarded().forEach(path -> script.broker(BrokerDirective.DISCARDED, path));
    Path socket = request.folder().resolve("git");
    script.git(socket, GitRules.journalIn(request.folder()));
    return Optional.of(socket);
  }

  private Wrapping.Builder finish(
      EffectiveAccess access, Function<WrapRequest, Map<String, String>> environment)
      throws FenceException {
    Supervisor supervisor = new Supervisor(config, request, access, platform.launcher());
    if (supervisor.isOptional() && config.broker() == Broker.WATCHES) {
      script.seccomp(SyscallRules.program(config, false));
    }
    if (config.traps()) {
      script.seccompSupervised(SyscallRules.program(config, true));
      addBrokerOptions();
    }
    if (config.isNeeded()) {
      script.supervisor(supervisor.socket());
    }
    new LimitRenderer(request, script).onHost();
    Wrapping.Builder wrapping = script.outside(argv, environment);
    if (config.monitor() && !request.limits().isEmpty()) {
      wrapping.warning(
          "Monitor applies the limits, but does not stop a command from lifting them.");
    }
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

  private void addBrokerOptions() {
    boolean enforces = config.broker() != Broker.WATCHES;
    option(BrokerDirective.ENFORCE, enforces);
    option(BrokerDirective.GUARD_METADATA, config.broker() == Broker.READS_AND_WRITES);
    option(BrokerDirective.OWN_TERMINALS, !config.namespaces() && (enforces || config.monitor()));
    option(BrokerDirective.HOLD_SOCKETS, config.guard() == Guard.ALL);
    option(BrokerDirective.SUPERVISOR_DECIDES, config.guard() != Guard.NOTHING);
    option(
        config.monitor() ? BrokerDirective.REPORT_ALL : BrokerDirective.REPORT_REFUSED,
        config.watch());
  }

  private void option(BrokerDirective option, boolean wanted) {
    if (wanted) {
      script.broker(option);
    }
  }
}

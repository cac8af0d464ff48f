package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.launcher.HostLauncher;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.launcher.limits.LimitSupport;
import dev.fence4j.linux.supervisor.Prerequisites;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What this machine offers both backends.
 *
 * @param cannotWatch why no call can be trapped here
 * @param cannotGuard why a supervisor cannot decide calls here
 */
record Platform(
    Path launcher,
    LandlockAbi landlock,
    int user,
    Optional<String> cannotWatch,
    Optional<String> cannotGuard) {

  /** What {@link #find} recorded, or defaults for a plan on a machine without the backend. */
  static Platform of(Mechanism mechanism) {
    HostLauncher host = HostLauncher.of(mechanism);
    return new Platform(
        host.path(),
        host.landlock(),
        host.user(),
        mechanism.fact("cannot-watch"),
        mechanism.fact("cannot-watch").or(() -> mechanism.fact("cannot-guard")));
  }

  boolean root() {
    return user == 0;
  }

  /** The broker needs a seccomp listener, and Landlock to refuse what it passes on. */
  boolean hasBroker() {
    return cannotWatch.isEmpty() && landlock.isUsable();
  }

  static void expectLinux(String backend) throws FenceException {
    if (!OperatingSystem.LINUX.isCurrent() || Architecture.current().isEmpty()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "%s needs Linux on x86-64 or arm64, and this is %s on %s."
              .formatted(backend, OperatingSystem.currentName(), Architecture.processor()),
          "Use a backend for this system.");
    }
  }

  static int checkedLimit(int abi) {
    if (abi < 0) {
      throw new IllegalArgumentException("Invalid Landlock ABI " + abi + ": use 0 for none");
    }
    return abi;
  }

  static Mechanism find(CheckRequest request, int abiLimit, boolean usesCgroups)
      throws FenceException {
    Mechanism found =
        LimitSupport.find(
            request, HostLauncher.find(request, Mechanism.ABSENT, abiLimit), usesCgroups);
    HostLauncher host = HostLauncher.of(found);
    Optional<String> problem =
        host.listenerError() == 0
            ? Prerequisites.inspectionProblem(host.root())
            : Optional.of(Prerequisites.explain(host.listenerError()));
    return problem.isPresent() ? found.withFact("cannot-watch", problem.get()) : found;
  }

  /** Checks that the supervisor can decide calls here, and records why not. This loads JNA. */
  static Mechanism withGuardTried(Mechanism found, boolean borrowsSockets) throws FenceException {
    Platform platform = of(found);
    return platform.cannotWatch.isPresent()
        ? found
        : Prerequisites.nativeProblem(platform.launcher, borrowsSockets)
            .map(problem -> found.withFact("cannot-guard", problem))
            .orElse(found);
  }
}

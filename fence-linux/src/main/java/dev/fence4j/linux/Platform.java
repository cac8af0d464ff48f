package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.launcher.kernel.Architecture;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.linux.supervisor.Abilities;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
    boolean root,
    Optional<String> cannotWatch,
    Optional<String> cannotGuard) {

  /** Reads back what {@link #find} recorded, with the usual values for a plan made elsewhere. */
  static Platform of(Mechanism mechanism) {
    return new Platform(
        Path.of(mechanism.fact("launcher").orElse("/fence-launcher")),
        new LandlockAbi(
            mechanism.fact("landlock").map(Integer::parseInt).orElse(LandlockAbi.UNIX_SOCKETS)),
        mechanism.fact("root").isPresent(),
        mechanism.fact("cannot-watch"),
        mechanism.fact("cannot-watch").or(() -> mechanism.fact("cannot-guard")));
  }

  static boolean isLinux() {
    return "Linux".equals(System.getProperty("os.name"));
  }

  static void expectLinux(String backend) throws FenceException {
    if (!isLinux() || Architecture.current().isEmpty()) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "%s needs Linux on x86-64 or arm64, and this is %s on %s."
              .formatted(backend, System.getProperty("os.name"), Launcher.architecture()),
          "Use a backend for this system.");
    }
  }

  static int checkedLimit(int abi) {
    if (abi < 0) {
      throw new IllegalArgumentException("Invalid Landlock ABI " + abi + ": use 0 for none");
    }
    return abi;
  }

  static Mechanism find(CheckRequest request, int abiLimit) throws FenceException {
    Path launcher = Launcher.install(request);
    Launcher.Probe kernel = Launcher.probe(request, launcher);
    Mechanism found =
        Mechanism.ABSENT
            .withFact("launcher", launcher.toString())
            .withFact("landlock", Integer.toString(Math.min(kernel.landlockAbi(), abiLimit)))
            .withConnectProbe(List.of(launcher.toString(), "dial"));
    boolean root = isRoots(launcher);
    Optional<String> problem =
        kernel.listenerError() == 0
            ? Abilities.inspectionProblem(root)
            : Optional.of(Abilities.explain(kernel.listenerError()));
    found = root ? found.withFact("root", "") : found;
    return problem.isPresent() ? found.withFact("cannot-watch", problem.get()) : found;
  }

  /** For a backend whose guarantees rest on the supervisor. This loads JNA. */
  static Mechanism withGuardTried(Mechanism found, boolean borrowsSockets) {
    Platform platform = of(found);
    return platform.cannotWatch.isPresent()
        ? found
        : Abilities.nativeProblem(platform.launcher, borrowsSockets)
            .map(problem -> found.withFact("cannot-guard", problem))
            .orElse(found);
  }

  private static boolean isRoots(Path launcher) throws FenceException {
    try {
      return Files.getAttribute(launcher, "unix:uid").equals(0);
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "Cannot examine Fence's launcher: " + e.getMessage(),
          "Stop whatever removes files from Fence's state folder.",
          e);
    }
  }
}

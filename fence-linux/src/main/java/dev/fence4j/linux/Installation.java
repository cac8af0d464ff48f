package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.Launcher;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What this machine offers the bubblewrap backend. */
record Installation(Path bwrap, Path launcher, Landlock landlock, boolean root) {
  private static final Set<String> TESTED = Set.of("0.12.0");

  /** Reads back what {@link #find} recorded, with the usual values for a plan made elsewhere. */
  static Installation of(Mechanism mechanism) {
    return new Installation(
        Path.of(mechanism.fact("bwrap").orElse("/usr/bin/bwrap")),
        Path.of(mechanism.fact("launcher").orElse("/fence-launcher")),
        new Landlock(
            mechanism.fact("landlock").map(Integer::parseInt).orElse(Landlock.UNIX_SOCKETS)),
        mechanism.fact("root").isPresent());
  }

  static Mechanism find(CheckRequest request, Optional<Path> chosen, int landlockAbiLimit)
      throws FenceException {
    String system = System.getProperty("os.name", "");
    if (!system.equals("Linux")) {
      throw new FenceException(
          FenceException.BACKEND_MISSING,
          "bubblewrap needs Linux, and this is " + system + ".",
          "Use a backend for this system.");
    }
    Path bwrap =
        request.admit(chosen.or(() -> request.find("bwrap")).orElseThrow(Remedies::missing));
    try {
      Path folder = request.programFolder();
      Path launcher = Launcher.install(request);
      String version = request.ask(bwrap, "--version").replaceFirst("^bubblewrap ", "");
      int abi =
          Math.min(
              Integer.parseInt(request.ask(launcher, "probe").split(" ", -1)[0]), landlockAbiLimit);
      Mechanism found =
          Mechanism.ABSENT
              .withVersion(version, TESTED.contains(version))
              .withFact("bwrap", bwrap.toString())
              .withFact("launcher", launcher.toString())
              .withFact("landlock", Integer.toString(abi))
              .withConnectProbe(List.of(launcher.toString(), "dial"));
      return Files.getAttribute(folder, "unix:uid").equals(0) ? found.withFact("root", "") : found;
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BACKEND_FAILED,
          "Cannot prepare bubblewrap: " + e.getMessage(),
          "Reinstall bubblewrap, and check that Fence's state folder has room and can run"
              + " programs.",
          e);
    }
  }
}

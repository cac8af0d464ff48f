package dev.fence4j.linux;

import dev.fence4j.FenceException;
import dev.fence4j.linux.supervisor.Prerequisites;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** Finds bubblewrap on this machine. */
final class Installation {
  private static final Set<String> TESTED = Set.of("0.12.0");

  private Installation() {}

  /** What {@link #find} recorded, or the usual place for a plan made elsewhere. */
  static Path bwrap(Mechanism mechanism) {
    return Path.of(mechanism.fact("bwrap").orElse("/usr/bin/bwrap"));
  }

  static Mechanism find(CheckRequest request, Optional<Path> chosen, int landlockAbiLimit)
      throws FenceException {
    Platform.expectLinux("bubblewrap");
    Path bwrap =
        request.admit(chosen.or(() -> request.find("bwrap")).orElseThrow(Remedies::missing));
    Mechanism found = Platform.find(request, landlockAbiLimit);
    String version = request.ask(bwrap, "--version").replaceFirst("^bubblewrap ", "");
    // --perms came with 0.5.
    if (version.matches("0\\.[0-4](\\..*)?")) {
      throw Remedies.tooOld(bwrap, version);
    }
    found =
        found.withVersion(version, TESTED.contains(version)).withFact("bwrap", bwrap.toString());
    Platform platform = Platform.of(found);
    if (!platform.landlock().scopesUnixSockets()) {
      return Platform.withGuardTried(found, true);
    }
    if (request.watch() && platform.cannotWatch().isEmpty()) {
      Prerequisites.loadMeanwhile(platform.launcher());
    }
    return found;
  }
}

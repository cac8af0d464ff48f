package dev.fence4j.launcher;

import dev.fence4j.FenceException;
import dev.fence4j.launcher.kernel.LandlockAbi;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The launcher as it is installed on this machine, and what it reported about the kernel.
 *
 * @param user the id of the user that it runs as
 * @param listenerError the error on making a seccomp listener, or 0
 */
public record HostLauncher(Path path, LandlockAbi landlock, int user, int listenerError) {
  public boolean root() {
    return user == 0;
  }

  /** Installs the launcher, runs its probe, and records the results in the mechanism. */
  public static Mechanism find(CheckRequest request, Mechanism found, int landlockAbiLimit)
      throws FenceException {
    Path launcher = Launcher.install(request);
    String[] answer = request.ask(launcher, "probe").split(" ", 2);
    int abi = Math.min(Integer.parseInt(answer[0]), landlockAbiLimit);
    return found
        .withFact("launcher", launcher.toString())
        .withFact("landlock", Integer.toString(abi))
        .withFact("user", ownerOf(launcher))
        .withFact("listener-error", answer[1])
        .withConnectProbe(List.of(launcher.toString(), "dial"));
  }

  /** What {@link #find} recorded, or defaults for a plan on a machine without the backend. */
  public static HostLauncher of(Mechanism found) {
    return new HostLauncher(
        Path.of(found.fact("launcher").orElse("/fence-launcher")),
        new LandlockAbi(
            found.fact("landlock").map(Integer::parseInt).orElse(LandlockAbi.UNIX_SOCKETS)),
        found.fact("user").map(Integer::parseInt).orElse(-1),
        found.fact("listener-error").map(Integer::parseInt).orElse(0));
  }

  private static String ownerOf(Path launcher) throws FenceException {
    try {
      return Files.getAttribute(launcher, "unix:uid").toString();
    } catch (IOException e) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "Cannot examine Fence's launcher: " + e.getMessage(),
          "Stop whatever removes files from Fence's state folder.",
          e);
    }
  }
}

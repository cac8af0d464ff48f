package dev.fence4j.launcher.container;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.spi.CheckRequest;
import dev.fence4j.spi.Mechanism;
import dev.fence4j.spi.WrapRequest;
import java.nio.file.Path;
import java.util.Optional;

/** The host's git, which is asked for the settings that a container's own git cannot find. */
public final class HostGit {
  private static final String GIT = "git";

  private HostGit() {}

  /** Admits the host's git, if it has one, and records it in the mechanism. */
  public static Mechanism find(CheckRequest request, Mechanism found) throws FenceException {
    Optional<Path> git = request.find(GIT);
    return git.isPresent() ? found.withFact(GIT, request.admit(git.get()).toString()) : found;
  }

  /** What {@link #find} recorded. */
  public static Optional<Path> of(Mechanism found) {
    return found.fact(GIT).map(Path::of);
  }

  /** The identity that git has in the launch's working directory. */
  public static Optional<GitIdentity> identity(WrapRequest request) {
    return of(request.mechanism())
        .flatMap(
            git ->
                GitIdentity.ask(git, request.directory(), ExtendedRequest.gitLocationsOf(request)));
  }
}

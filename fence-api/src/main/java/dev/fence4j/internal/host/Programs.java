package dev.fence4j.internal.host;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;

/** Finds a program as a shell would. */
public final class Programs {
  /** For a host that has no {@code PATH}. */
  public static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

  private Programs() {}

  /** Skips relative entries, through which the current folder could supply the program. */
  public static Optional<Path> onPath(String name, String searchPath) {
    for (String entry : searchPath.split(":", -1)) {
      try {
        Path candidate = Path.of(entry, name);
        if (entry.startsWith("/")
            && Files.isRegularFile(candidate)
            && Files.isExecutable(candidate)) {
          return Optional.of(candidate);
        }
      } catch (InvalidPathException notEncodable) {
        // This JVM could not start a program of that name either.
      }
    }
    return Optional.empty();
  }
}

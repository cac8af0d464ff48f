package dev.fence4j.docker.internal.settings;

import dev.fence4j.docker.internal.engine.Remedies;
import java.nio.file.Path;
import java.util.List;

/** The paths in a container that a user gives. */
public final class ContainerPaths {
  private ContainerPaths() {}

  public static boolean overlap(Path one, Path other) {
    return one.startsWith(other) || other.startsWith(one);
  }

  /** Parses an absolute container path that the user gave as part of {@code entry}. */
  public static Path parse(String what, String entry, String text) {
    Path path = plain(what, entry, text);
    if (!path.isAbsolute() || text.contains(":")) {
      throw Remedies.invalid(what, entry, "the container's path must start with / and hold no :");
    }
    return path;
  }

  /** A path with no {@code ..} and no control character. */
  public static Path plain(String what, String entry, String text) {
    if (text.chars().anyMatch(Character::isISOControl)) {
      throw Remedies.invalid(what, entry, "remove the control character");
    }
    if (List.of(text.split("/", -1)).contains("..")) {
      throw Remedies.invalid(what, entry, "write the path without ..");
    }
    return Path.of(text).normalize();
  }
}

package dev.fence4j.internal.host;

import dev.fence4j.FenceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The git configuration that applies to all of the user's repositories.
 *
 * @param files the system's and the global configuration, whether or not they exist
 */
public record PersonalGit(Path home, List<Path> files) {
  private static final String OPTIONAL = ":(optional)";

  public static PersonalGit of(Map<String, String> host) throws FenceException {
    Path home =
        absolute(host.getOrDefault("HOME", ""))
            .or(() -> absolute(System.getProperty("user.home", "")))
            .orElse(Path.of("/"));
    Path config =
        absolute(host.getOrDefault("XDG_CONFIG_HOME", "")).orElse(home.resolve(".config"));
    List<Path> files =
        new ArrayList<>(
            List.of(
                Path.of("/etc/gitconfig"),
                config.resolve("git/config"),
                home.resolve(".gitconfig")));
    // A variable replaces the usual file for this JVM, but the user's shell may not have it, so
    // both count.
    for (String name : List.of("GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL")) {
      String moved = host.getOrDefault(name, "");
      if (moved.startsWith("/")) {
        files.add(FileNames.path(moved, "The variable " + name));
      }
    }
    return new PersonalGit(home, files);
  }

  private static Optional<Path> absolute(String path) {
    return path.startsWith("/") ? Optional.of(Path.of(path)) : Optional.empty();
  }

  /** Expands a path as git does. Empty if blank, in another user's home or in git's own files. */
  public Optional<Path> expand(String value) {
    String path = value.startsWith(OPTIONAL) ? value.substring(OPTIONAL.length()) : value;
    if (!path.startsWith("~")) {
      boolean named = !path.isEmpty() && !path.startsWith("%(prefix)/");
      return named ? Optional.of(Path.of(path)) : Optional.empty();
    }
    String user = path.substring(1).split("/", 2)[0];
    String rest = path.substring(1 + user.length());
    if (user.isEmpty()) {
      return Optional.of(Path.of(home + rest));
    }
    return user.equals(System.getProperty("user.name"))
        ? absolute(System.getProperty("user.home") + rest)
        : Optional.empty();
  }
}

package dev.fence4j.internal.host;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where a command's git would find the person's settings with no boundary.
 *
 * @param variables those by which git finds them
 */
public record GitLocations(Map<String, String> variables) {
  public static final String GLOBAL = "GIT_CONFIG_GLOBAL";
  public static final String NO_SYSTEM = "GIT_CONFIG_NOSYSTEM";
  public static final String SYSTEM = "GIT_CONFIG_SYSTEM";
  public static final String XDG = "XDG_CONFIG_HOME";

  /** The host's variables, with those that the command sets in their place. */
  public static GitLocations of(Map<String, String> host, Map<String, String> given) {
    String home = host.getOrDefault("HOME", System.getProperty("user.home", "/"));
    boolean ownHome = !given.getOrDefault("HOME", home).equals(home);
    Map<String, String> variables = new HashMap<>(Map.of("HOME", given.getOrDefault("HOME", home)));
    for (String name :
        ownHome ? List.of(SYSTEM, NO_SYSTEM) : List.of(SYSTEM, NO_SYSTEM, XDG, GLOBAL)) {
      Optional.ofNullable(host.get(name)).ifPresent(value -> variables.put(name, value));
    }
    GitLocations usual = new GitLocations(Map.copyOf(variables));
    for (String name : List.of(SYSTEM, NO_SYSTEM, XDG, GLOBAL)) {
      Optional.ofNullable(given.get(name)).ifPresent(value -> variables.put(name, value));
    }
    GitLocations chosen = new GitLocations(Map.copyOf(variables));
    // A preset's folder of settings links to the person's, and the child can change that link.
    if (given.containsKey(XDG)
        && RealPaths.asFarAsItExists(chosen.folder())
            .equals(RealPaths.asFarAsItExists(usual.folder()))) {
      variables.compute(XDG, (name, value) -> usual.variables.get(XDG));
    }
    return new GitLocations(Map.copyOf(variables));
  }

  public Path home() {
    return path("HOME").orElse(Path.of("/"));
  }

  /** Holds {@code config} and {@code ignore}. */
  public Path folder() {
    return path(XDG).orElse(home().resolve(".config")).resolve("git");
  }

  /** Whether a variable has moved the global settings from their place in the home. */
  public boolean isMoved() {
    return variables.containsKey(GLOBAL) || !folder().equals(home().resolve(".config/git"));
  }

  public Path systemFile() {
    return path(SYSTEM).orElse(Path.of("/etc/gitconfig"));
  }

  public List<Path> globalFiles() {
    return variables.containsKey(GLOBAL)
        ? path(GLOBAL).stream().toList()
        : List.of(folder().resolve("config"), home().resolve(".gitconfig"));
  }

  /** A path from a setting. Empty if git would not find it, or the JVM cannot spell it. */
  public Optional<Path> expand(String value) {
    return expand(value, home());
  }

  private static Optional<Path> expand(String value, Path home) {
    try {
      return new PersonalGit(home, List.of()).expand(value);
    } catch (InvalidPathException unspeltInThisLocale) {
      return Optional.empty();
    }
  }

  private Optional<Path> path(String variable) {
    String value = variables.getOrDefault(variable, "");
    return value.startsWith("/") ? expand(value, Path.of("/")) : Optional.empty();
  }
}

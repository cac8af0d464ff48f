package dev.fence4j.internal.boundary;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.Programs;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.host.RealPaths.Found;
import dev.fence4j.internal.host.RealPaths.Resolved;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.util.Text;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A command with the real paths of its directory and its program.
 *
 * @param links the symlinks that lead to those two, with their text
 */
public record ResolvedCommand(
    CommandSpec spec, Path directory, Optional<Path> program, Map<Path, Path> links) {
  public static ResolvedCommand of(SandboxContext context, CommandSpec spec) throws FenceException {
    RealPaths paths = new RealPaths();
    Resolved directory = paths.resolve(spec.directory());
    if (directory.found() != Found.FOLDER) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "The working directory " + Text.quoted(spec.directory()) + " is not a folder.",
          "Create it, or give another with withDirectory.");
    }
    Map<Path, Path> links = new HashMap<>(directory.links());
    Optional<Resolved> program = findProgram(context, spec, paths);
    if (program.isPresent() && program.get().exists()) {
      links.putAll(program.get().links());
    }
    boolean isFile = program.isPresent() && program.get().found() == Found.FILE;
    Optional<Path> file = isFile ? Optional.of(program.get().real()) : Optional.empty();
    return new ResolvedCommand(spec, directory.real(), file, links);
  }

  /**
   * For a session's boundary. A container shows the directory that it starts in, so the JVM's is
   * used there only if it is granted anyway.
   */
  public static ResolvedCommand forSession(SelectedBackend backend, CommandSpec defaults)
      throws FenceException {
    BoundarySpec boundary = backend.spec();
    Path given = RealPaths.asFarAsItExists(defaults.directory());
    if (defaults.namesDirectory()
        || backend.fence().sharesHostFiles()
        || boundary.policy().pathRules().stream()
            .anyMatch(rule -> rule.kind().isGrant() && given.startsWith(rule.path()))
        || boundary.policy().workspaces().stream().anyMatch(given::startsWith)) {
      return of(boundary.context(), defaults.forSession(defaults.directory()));
    }
    Path start =
        boundary.policy().workspaces().stream().findFirst().orElse(boundary.temporaryFolder());
    return toJoin(defaults.forSession(start));
  }

  /** For a running boundary, in whose private folders the directory and the program may lie. */
  public static ResolvedCommand toJoin(CommandSpec spec) {
    return new ResolvedCommand(
        spec, RealPaths.asFarAsItExists(spec.directory()), Optional.empty(), Map.of());
  }

  private static Optional<Resolved> findProgram(
      SandboxContext context, CommandSpec spec, RealPaths paths) {
    String name = spec.argv().get(0);
    try {
      Optional<Path> named =
          name.contains("/")
              ? Optional.of(spec.directory().resolve(name))
              : Programs.onPath(
                  name, spec.environment().getOrDefault("PATH", context.searchPath()));
      return named.isEmpty() ? Optional.empty() : Optional.of(paths.resolve(named.get()));
    } catch (FenceException | InvalidPathException unusableName) {
      // The child reports it, with the status that a shell would give.
      return Optional.empty();
    }
  }
}

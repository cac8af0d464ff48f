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

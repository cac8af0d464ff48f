package dev.fence4j.internal.boundary;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.Mode;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.host.IgnoredMatches;
import dev.fence4j.internal.util.Recent;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.workspace.GitSources;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Gives a child that cannot find or read all of the person's git settings a file of its own, in its
 * temporary folder. Only such a boundary pays for running git, and it pays once for each directory
 * and place of the settings.
 */
final class HiddenGitSettings {
  private static final String CONFIG = ".gitconfig-";
  private static final String IGNORE = ".gitignore-";

  private HiddenGitSettings() {}

  /** Sets the variables that name that file, if the child needs it. */
  static void redirect(
      BoundarySpec boundary, ResolvedCommand command, FileRules files, Map<String, String> child) {
    Map<String, String> given = command.spec().environment();
    boolean mayNeed =
        boundary.policy().hasPrivateHome()
            || (boundary.policy().mode() == Mode.ENFORCE
                && !boundary.policy().workspaces().isEmpty());
    if (!mayNeed || given.containsKey(GitLocations.GLOBAL)) {
      return;
    }
    GitLocations locations = GitLocations.of(boundary.context().environment(), given);
    if (!boundary
        .caches()
        .needsGitFiles
        .get(locations, () -> isNeeded(boundary, locations, files))) {
      return;
    }
    String config = file(boundary, CONFIG, name(command.directory(), locations)).toString();
    if (hasGlobalFileOfItsOwn(boundary, given, child)) {
      // git config --global then writes in the private home, for every later command to see.
      child.put(GitLocations.SYSTEM, config);
      child.remove(GitLocations.GLOBAL);
      child.remove(GitLocations.NO_SYSTEM);
    } else {
      child.put(GitLocations.GLOBAL, config);
      // git stops at an include that it cannot read. The system's settings are in the new file.
      child.put(GitLocations.NO_SYSTEM, "1");
    }
  }

  private static boolean isNeeded(BoundarySpec boundary, GitLocations locations, FileRules files) {
    if (!IgnoredMatches.of(files).isEmpty()) {
      return true;
    }
    LocationVariables visible =
        new LocationVariables(files, InheritedVariables.hostHome(boundary), false);
    // With another HOME, git would not find even the files that it may read.
    return GitSources.of(locations).stream()
        .anyMatch(
            file ->
                (boundary.policy().hasPrivateHome() && !file.equals(locations.systemFile()))
                    || !visible.allows(file.toString(), Access.READ));
  }

  private static boolean hasGlobalFileOfItsOwn(
      BoundarySpec boundary, Map<String, String> given, Map<String, String> child) {
    return boundary
            .privateHome()
            .filter(home -> home.toString().equals(child.get("HOME")))
            .isPresent()
        && !child.containsKey(GitLocations.XDG)
        && Stream.of("HOME", GitLocations.XDG, GitLocations.SYSTEM, GitLocations.NO_SYSTEM)
            .noneMatch(given::containsKey);
  }

  /** Writes the file, if the command's variables name it and it is not there as it was written. */
  static void write(BoundarySpec boundary, WrapRequest request) throws IOException {
    List<String> named =
        Stream.of(GitLocations.GLOBAL, GitLocations.SYSTEM)
            .flatMap(variable -> Stream.ofNullable(request.environment().get(variable)))
            .toList();
    if (named.isEmpty()) {
      return;
    }
    String name = name(request.directory(), ExtendedRequest.gitLocationsOf(request));
    if (named.contains(file(boundary, CONFIG, name).toString())) {
      synchronized (boundary.caches().gitFilesLock) {
        keepWritten(boundary, request, name);
      }
    }
  }

  private static void keepWritten(BoundarySpec boundary, WrapRequest request, String name)
      throws IOException {
    Path config = file(boundary, CONFIG, name);
    Path ignore = file(boundary, IGNORE, name);
    // A conditional include starts to apply once the directory has become a repository.
    boolean isRepository = request.directory().resolve(".git").toFile().exists();
    Recent<String, List<Object>> written = boundary.caches().gitFiles;
    if (written.get(name).equals(Optional.of(look(config, ignore, isRepository)))) {
      return;
    }
    Optional<GitIdentity> identity = ask(boundary, request);
    FileRules files = request.files();
    Optional<byte[]> list = identity.flatMap(found -> found.ignoreList(files));
    if (list.isPresent()) {
      ExposedFiles.replace(ignore, list.get(), boundary.folder());
    }
    Optional<Path> copy = list.map(bytes -> ignore);
    String text =
        identity
            .map(found -> found.config(origin -> files.access(origin) != Access.NONE, copy))
            .orElse("");
    ExposedFiles.replace(config, text.getBytes(UTF_8), boundary.folder());
    for (String old : written.put(name, look(config, ignore, isRepository)).stream().toList()) {
      ExposedFiles.remove(file(boundary, CONFIG, old));
      ExposedFiles.remove(file(boundary, IGNORE, old));
    }
  }

  /** A value that changes whenever the two files must be written again. */
  private static List<Object> look(Path config, Path ignore, boolean isRepository) {
    return List.of(ExposedFiles.stamp(config), ExposedFiles.stamp(ignore), isRepository);
  }

  private static Optional<GitIdentity> ask(BoundarySpec boundary, WrapRequest request) {
    GitLocations locations = ExtendedRequest.gitLocationsOf(request);
    // A session's command can start in a folder that exists only in the boundary.
    Path directory =
        Files.isDirectory(request.directory()) ? request.directory() : boundary.folder();
    Optional<GitIdentity> identity =
        boundary
            .admittedGit("The child gets no git identity")
            .flatMap(git -> GitIdentity.ask(git, directory, locations));
    // A workspace grants the identity. A private home only keeps what the child had without it.
    if (identity.isPresent() && boundary.policy().workspaces().isEmpty()) {
      identity
          .get()
          .keepOnlyFrom(
              file -> boundary.resolved().files().accessWithRealHome(file) != Access.NONE);
    }
    return identity;
  }

  private static String name(Path directory, GitLocations locations) {
    String key = directory + "\0" + new TreeMap<>(locations.variables());
    return Text.sha256(key.getBytes(UTF_8)).substring(0, 32);
  }

  private static Path file(BoundarySpec boundary, String kind, String name) {
    return boundary.temporaryFolder().resolve(kind + name);
  }
}

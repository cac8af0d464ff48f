package dev.fence4j.internal.boundary;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.Mode;
import dev.fence4j.internal.host.ExtendedRequest;
import dev.fence4j.internal.host.GitIdentity;
import dev.fence4j.internal.host.GitLocations;
import dev.fence4j.internal.process.CommandSpec;
import dev.fence4j.internal.workspace.GitSources;
import dev.fence4j.spi.Access;
import dev.fence4j.spi.FileRules;
import dev.fence4j.spi.WrapRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Gives a child that cannot read all of the person's git settings a global file of its own, in its
 * temporary folder. Only such a launch pays for running git.
 */
final class HiddenGitSettings {
  private HiddenGitSettings() {}

  /** Sets the variables that name that file, if the child needs it. */
  static void redirect(
      BoundarySpec boundary,
      CommandSpec command,
      LocationVariables visible,
      Path folder,
      Map<String, String> child) {
    GitLocations locations =
        GitLocations.of(boundary.context().environment(), command.environment());
    if (boundary.policy().mode() == Mode.ENFORCE
        && !command.environment().containsKey(GitLocations.GLOBAL)
        && !GitSources.of(locations).stream()
            .allMatch(file -> visible.allows(file.toString(), Access.READ))) {
      child.put(GitLocations.GLOBAL, file(boundary, folder, "config").toString());
      // git stops at an include that it cannot read. The system's settings are in the new file.
      child.put(GitLocations.NO_SYSTEM, "1");
    }
  }

  /** Writes the file, if the command's variables name it. */
  static void write(BoundarySpec boundary, WrapRequest request) throws IOException {
    Path config = file(boundary, request.folder(), "config");
    if (!config.toString().equals(request.environment().get(GitLocations.GLOBAL))) {
      return;
    }
    GitLocations locations = ExtendedRequest.gitLocationsOf(request);
    Optional<GitIdentity> identity =
        boundary
            .admittedGit("The child gets no git identity")
            .flatMap(git -> GitIdentity.ask(git, request.directory(), locations));
    if (identity.isEmpty()) {
      return;
    }
    FileRules files = request.files();
    Optional<byte[]> list = identity.get().ignoreList(files);
    Optional<Path> copy = Optional.empty();
    // CREATE_NEW follows no link that an earlier command of this boundary left.
    if (list.isPresent()) {
      copy =
          Optional.of(
              Files.write(file(boundary, request.folder(), "ignore"), list.get(), CREATE_NEW));
    }
    String text = identity.get().config(origin -> files.access(origin) != Access.NONE, copy);
    Files.writeString(config, text, CREATE_NEW);
  }

  private static Path file(BoundarySpec boundary, Path folder, String kind) {
    return boundary.temporaryFolder().resolve(".git" + kind + "-" + folder.getFileName());
  }
}

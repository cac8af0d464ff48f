package dev.fence4j.docker.internal.settings;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.RealPaths;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The persistent folders of one backend, and where the host keeps them.
 *
 * @param variables names to set in the container, each to a path relative to its home
 */
public record PersistentMounts(Path root, List<Folder> folders, Map<String, Path> variables) {
  /** The variable that tells a tool where its folder is, by the last name in the folder's path. */
  private static final Map<String, String> TOOL_VARIABLES =
      Map.of("gh", "GH_CONFIG_DIR", "glab-cli", "GLAB_CONFIG_DIR");

  /** One folder: its path from the container's home, where the host keeps it, and why. */
  public record Folder(Path inHome, Path onHost, String reason) {}

  public Map<String, String> environment(Path home) {
    Map<String, String> environment = new TreeMap<>();
    for (Folder folder : folders) {
      String name = TOOL_VARIABLES.get(String.valueOf(folder.inHome().getFileName()));
      if (name != null) {
        environment.putIfAbsent(name, home.resolve(folder.inHome()).toString());
      }
    }
    variables.forEach((name, path) -> environment.put(name, home.resolve(path).toString()));
    return environment;
  }

  public Optional<Path> hostPath(Path inHome) {
    for (Folder folder : folders) {
      if (inHome.startsWith(folder.inHome())) {
        Path path = folder.onHost().resolve(folder.inHome().relativize(inHome));
        // A launch may have left a link there, to a file that only the host can read.
        return Optional.of(RealPaths.asFarAsItExists(path))
            .filter(real -> real.startsWith(folder.onHost()) && !Files.isSymbolicLink(real));
      }
    }
    return Optional.empty();
  }

  /** Makes each folder as the host's user. The engine would make it as root. */
  public void create() throws FenceException {
    for (Folder folder : folders) {
      Path path = folder.onHost();
      try {
        if (!RealPaths.asFarAsItExists(path).equals(path)) {
          throw new IOException("it passes through a symlink");
        }
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
          Files.createDirectories(path, Trees.PRIVATE_FOLDER);
        }
      } catch (IOException e) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "Cannot use the persistent folder " + Text.quoted(path) + ": " + Text.quoted(e),
            "Remove what is in its way, or keep persistent folders elsewhere.",
            e);
      }
    }
  }
}

package dev.fence4j.config.internal.layers;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.config.ConfigException;
import dev.fence4j.config.internal.json.JsonFile;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.UserPrincipal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Finds the project files for a launch. All of them count, up to the root. If the search stopped at
 * the nearest one, or at a {@code .git}, a child could plant either to get rid of the denies above.
 */
public final class ProjectSearch {
  public static final String FILE_NAME = ".fence.json";

  private ProjectSearch() {}

  /** The files in these folders and above them, outermost first. */
  public static Set<Path> from(List<Path> starts, Consumer<String> notice) throws ConfigException {
    Set<Path> files = new TreeSet<>();
    Set<Path> foreign = new HashSet<>();
    for (Path start : starts) {
      // The launch itself refuses a folder that is not there, and says which.
      if (Files.isDirectory(start)) {
        try {
          climb(start.toRealPath(), files, foreign);
        } catch (IOException e) {
          throw JsonFile.unreadable(start.resolve(FILE_NAME), e);
        }
      }
    }
    foreign.removeAll(files);
    foreign.forEach(file -> notice.accept("Ignored " + file + ", which is another user's."));
    return files;
  }

  private static void climb(Path start, Set<Path> files, Set<Path> foreign) throws IOException {
    for (Path folder = start; folder != null; folder = folder.getParent()) {
      Path file = folder.resolve(FILE_NAME);
      if (Files.exists(file, NOFOLLOW_LINKS) && !isPlaceholder(file)) {
        // Anyone can leave one in /tmp, which would stop every launch beneath it.
        UserPrincipal owner = Files.getOwner(file, NOFOLLOW_LINKS);
        boolean belongs =
            folder.equals(start)
                || owner.equals(Files.getOwner(start))
                || owner.equals(Files.getOwner(folder))
                || owner.getName().equals(System.getProperty("user.name"));
        (belongs ? files : foreign).add(file);
      }
    }
  }

  /**
   * Whether this is the placeholder folder that replaces an absent file during a launch, or after a
   * crash. It may be half made or just removed. A folder with other content is not one: copying a
   * file to that name puts it inside, and its rules must not be ignored silently.
   */
  private static boolean isPlaceholder(Path file) {
    try {
      if (!Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isDirectory()) {
        return false;
      }
      try (DirectoryStream<Path> others =
          Files.newDirectoryStream(file, entry -> !entry.endsWith(".gitignore"))) {
        return !others.iterator().hasNext();
      }
    } catch (NoSuchFileException | AccessDeniedException goneOrAnotherUsers) {
      return !Files.isRegularFile(file);
    } catch (IOException | DirectoryIteratorException unreadable) {
      return false;
    }
  }
}

package dev.fence4j.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence4j.internal.util.FileStart;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A git working tree, and where its repository is. All paths are real.
 *
 * @param common the repository's git folder
 * @param entry for a linked worktree, its own folder under {@code worktrees}
 * @param hasWorktrees whether that folder exists
 */
public record Checkout(Path tree, Path common, Optional<Path> entry, boolean hasWorktrees) {
  private static final String POINTER = "gitdir:";
  private static final int MAX_POINTER = 8_192;

  public Path worktrees() {
    return common.resolve("worktrees");
  }

  public static Optional<Checkout> at(Path tree) throws IOException {
    Path dotGit = tree.resolve(".git");
    if (Files.isDirectory(dotGit, LinkOption.NOFOLLOW_LINKS)) {
      boolean hasWorktrees =
          Files.isDirectory(dotGit.resolve("worktrees"), LinkOption.NOFOLLOW_LINKS);
      return Optional.of(new Checkout(tree, dotGit, Optional.empty(), hasWorktrees));
    }
    String pointer = read(dotGit);
    if (!pointer.startsWith(POINTER)) {
      return Optional.empty();
    }
    try {
      Path entry =
          RealPaths.asFarAsItExists(tree.resolve(pointer.substring(POINTER.length()).strip()));
      Path worktrees = entry.getParent();
      // A launch may have written the .git file, so it counts only if the repository points back.
      Path back = RealPaths.asFarAsItExists(entry.resolve(read(entry.resolve("gitdir"))));
      if (worktrees == null || !worktrees.endsWith("worktrees") || !back.equals(dotGit)) {
        return Optional.empty();
      }
      return Optional.ofNullable(worktrees.getParent())
          .map(common -> new Checkout(tree, common, Optional.of(entry), true));
    } catch (InvalidPathException notAPointer) {
      return Optional.empty();
    }
  }

  /** Whether the folder has the three entries by which git knows a repository's own folder. */
  public static boolean isRepository(Path folder) {
    return Stream.of("HEAD", "objects", "refs").map(folder::resolve).allMatch(Files::exists);
  }

  /** Regular files only: opening a FIFO would block for ever. */
  public static String read(Path file) throws IOException {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      return "";
    }
    return new String(FileStart.read(file, MAX_POINTER), UTF_8).strip();
  }
}

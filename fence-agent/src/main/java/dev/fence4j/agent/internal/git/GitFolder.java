package dev.fence4j.agent.internal.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes the folders in a git folder that a lane is granted, following no link. */
final class GitFolder {
  private GitFolder() {}

  /** Creates a missing folder: packing refs removes theirs, and a bare repository has no logs. */
  static Path make(Path common, String name) throws IOException {
    Path at = common;
    for (Path step : common.getFileSystem().getPath(name)) {
      at = at.resolve(step);
      try {
        Files.createDirectory(at);
      } catch (FileAlreadyExistsException usual) {
        if (!Files.isDirectory(at, NOFOLLOW_LINKS)) {
          throw new FenceException(
              Worktree.NOT_A_LANE,
              "A lane needs " + Text.quoted(at) + " to be a folder, and not a link or a file.",
              "See what put it there, and remove it.");
        }
      }
    }
    return at;
  }
}

package dev.fence4j.internal.boundary;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.UUID;

/**
 * Keeps files directly in a boundary's temporary folder, where a running command may have put
 * anything under their names. Nothing there is opened, so no link is followed and no FIFO blocks.
 */
final class ExposedFiles {
  private ExposedFiles() {}

  /** A value that changes when the file is written, replaced, removed or given another mode. */
  static Map<String, Object> stamp(Path file) {
    try {
      return Files.readAttributes(
          file, "unix:fileKey,size,mode,lastModifiedTime,ctime", NOFOLLOW_LINKS);
    } catch (IOException absent) {
      return Map.of();
    }
  }

  /** {@code hidden} is a folder on the same file system that no command can reach. */
  static void replace(Path file, byte[] content, Path hidden) throws IOException {
    Path staged = Files.write(hidden.resolve("staged" + file.getFileName()), content);
    // A write within the clock's current tick would otherwise leave the stamp as it is.
    Files.setLastModifiedTime(staged, FileTime.fromMillis(0));
    // A command can change the temporary folder's mode, though it cannot replace that folder.
    Files.setPosixFilePermissions(file.resolveSibling(""), Trees.OWNER_ONLY);
    if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
      // Deleting a tree is not safe while a command can swap its folders for links.
      Files.move(file, file.resolveSibling(UUID.randomUUID().toString()), ATOMIC_MOVE);
    }
    Files.move(staged, file, ATOMIC_MOVE);
  }

  static void remove(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException replacedByACommand) {
      // It goes with the temporary folder.
    }
  }
}

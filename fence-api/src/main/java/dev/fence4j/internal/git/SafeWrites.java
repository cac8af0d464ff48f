package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Set;

/**
 * Changes files in a workspace, where another launch may swap a folder for a symlink at any moment.
 * Each folder is opened from the one above it, following no link. A JDK that cannot do that, as on
 * macOS, checks the path just before.
 */
final class SafeWrites {
  private static final Set<OpenOption> NEW_FILE =
      Set.of(CREATE_NEW, StandardOpenOption.WRITE, NOFOLLOW_LINKS);

  private final Set<Path> roots;

  SafeWrites(Set<Path> roots) {
    this.roots = roots;
  }

  void replace(Path file, String text) throws IOException {
    replace(file, text.getBytes(ISO_8859_1));
  }

  /**
   * Writes a new file and renames it, so that no descriptor or hard link of the child's leads to
   * it.
   */
  void replace(Path file, byte[] content) throws IOException {
    FileAttribute<?>[] mode =
        Files.isRegularFile(file, NOFOLLOW_LINKS)
            ? new FileAttribute<?>[] {
              PosixFilePermissions.asFileAttribute(
                  Files.getPosixFilePermissions(file, NOFOLLOW_LINKS))
            }
            : new FileAttribute<?>[0];
    write(file, content, mode);
  }

  void replaceProgram(Path file, String text) throws IOException {
    write(
        file,
        text.getBytes(ISO_8859_1),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
  }

  private void write(Path file, byte[] content, FileAttribute<?>... mode) throws IOException {
    Path temporary = file.resolveSibling(".fence-" + StateFiles.randomName(12));
    try (DirectoryStream<Path> folder = open(file.resolveSibling(""))) {
      try (OutputStream out =
          Channels.newOutputStream(
              folder instanceof SecureDirectoryStream<Path> secure
                  ? secure.newByteChannel(temporary.getFileName(), NEW_FILE, mode)
                  : Files.newByteChannel(temporary, NEW_FILE, mode))) {
        out.write(content);
      }
      move(temporary, file);
    } catch (IOException e) {
      throw Trees.discard(temporary, e);
    }
  }

  /**
   * For text that is written back. Through a link, that would copy some other file to the child.
   */
  String read(Path file) throws IOException {
    if (!Files.exists(file, NOFOLLOW_LINKS)) {
      return "";
    } else if (!Files.isRegularFile(file, NOFOLLOW_LINKS)
        || Files.size(file) > GitLayout.MAX_TEXT) {
      throw new IOException(file + " is not a plain file of up to 1 MiB");
    }
    Set<OpenOption> options = Set.of(NOFOLLOW_LINKS);
    try (DirectoryStream<Path> folder = open(file.resolveSibling(""));
        InputStream in =
            Channels.newInputStream(
                folder instanceof SecureDirectoryStream<Path> secure
                    ? secure.newByteChannel(file.getFileName(), options)
                    : Files.newByteChannel(file, options))) {
      return new String(in.readNBytes(GitLayout.MAX_TEXT), ISO_8859_1);
    }
  }

  void delete(Path file) throws IOException {
    try (DirectoryStream<Path> folder = open(file.resolveSibling(""))) {
      if (folder instanceof SecureDirectoryStream<Path> secure) {
        secure.deleteFile(file.getFileName());
      } else {
        Files.delete(file);
      }
    }
  }

  void move(Path from, Path to) throws IOException {
    try (DirectoryStream<Path> source = open(from.resolveSibling(""));
        DirectoryStream<Path> target = open(to.resolveSibling(""))) {
      if (source instanceof SecureDirectoryStream<Path> secure
          && target instanceof SecureDirectoryStream<Path> other) {
        secure.move(from.getFileName(), other, to.getFileName());
      } else {
        Files.move(from, to, ATOMIC_MOVE);
      }
    }
  }

  @SuppressWarnings(
      "StreamResourceLeak") // Each is closed once the next is open, and the last by the caller.
  private DirectoryStream<Path> open(Path folder) throws IOException {
    // Opening a FIFO that has taken the folder's place would block.
    if (!Files.isDirectory(folder) || !folder.toRealPath().equals(folder)) {
      throw new NotDirectoryException(folder.toString());
    }
    Path root =
        roots.stream()
            .filter(folder::startsWith)
            .min(Comparator.naturalOrder())
            .orElseThrow(() -> new IOException(folder + " is in no workspace"));
    DirectoryStream<Path> at = Files.newDirectoryStream(root);
    for (int i = root.getNameCount(); i < folder.getNameCount(); i++) {
      if (at instanceof SecureDirectoryStream<Path> above) {
        try (above) {
          at = above.newDirectoryStream(folder.getName(i), NOFOLLOW_LINKS);
        }
      }
    }
    return at;
  }
}

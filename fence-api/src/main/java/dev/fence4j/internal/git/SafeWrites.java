package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.Set;

/**
 * Changes files in a workspace, where another launch may swap a folder for a symlink at any moment.
 * Each folder is opened from the one above it, following no link.
 */
final class SafeWrites {
  private static final Duration LOCK_WAIT = Duration.ofSeconds(2);

  /** Works out a file's new content. */
  interface Content {
    byte[] get() throws IOException;
  }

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

  /**
   * Takes git's own lock. The index keeps its time, by which git knows the entries that it must
   * compare by content.
   */
  void rewriteIndex(Path index, Content content) throws IOException {
    Path lock = index.resolveSibling("index.lock");
    Waits.poll(LOCK_WAIT, () -> !Files.exists(lock, NOFOLLOW_LINKS));
    try (OpenFolder folder = open(index.resolveSibling(""))) {
      OutputStream out = folder.create(lock.getFileName());
      try {
        try (out) {
          out.write(content.get());
        }
        PosixFileAttributes old =
            Files.readAttributes(index, PosixFileAttributes.class, NOFOLLOW_LINKS);
        PosixFileAttributeView fresh =
            Files.getFileAttributeView(lock, PosixFileAttributeView.class, NOFOLLOW_LINKS);
        fresh.setTimes(old.lastModifiedTime(), null, null);
        fresh.setPermissions(old.permissions());
        folder.move(lock.getFileName(), folder, index.getFileName());
      } catch (IOException e) {
        folder.deleteFile(lock.getFileName());
        throw e;
      }
    }
  }

  void replaceProgram(Path file, String text) throws IOException {
    write(
        file,
        text.getBytes(ISO_8859_1),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
  }

  private void write(Path file, byte[] content, FileAttribute<?>... mode) throws IOException {
    Path temporary = file.resolveSibling(".fence-" + StateFiles.randomName(12));
    try (OpenFolder folder = open(file.resolveSibling(""))) {
      try (OutputStream out = folder.create(temporary.getFileName(), mode)) {
        out.write(content);
      }
      move(temporary, file);
    } catch (IOException e) {
      throw Trees.discard(temporary, e);
    }
  }

  /**
   * Reads text that will be written back. It follows no link, or the child would get a copy of some
   * other file.
   */
  String read(Path file) throws IOException {
    if (!Files.exists(file, NOFOLLOW_LINKS)) {
      return "";
    } else if (!Files.isRegularFile(file, NOFOLLOW_LINKS)
        || Files.size(file) > GitLayout.MAX_TEXT) {
      throw new IOException(file + " is not a plain file of up to 1 MiB");
    }
    try (OpenFolder folder = open(file.resolveSibling(""));
        InputStream in = folder.read(file.getFileName())) {
      return new String(in.readNBytes(GitLayout.MAX_TEXT), ISO_8859_1);
    }
  }

  void delete(Path file) throws IOException {
    try (OpenFolder folder = open(file.resolveSibling(""))) {
      folder.deleteFile(file.getFileName());
    }
  }

  void move(Path from, Path to) throws IOException {
    try (OpenFolder source = open(from.resolveSibling(""));
        OpenFolder target = open(to.resolveSibling(""))) {
      source.move(from.getFileName(), target, to.getFileName());
    }
  }

  private OpenFolder open(Path folder) throws IOException {
    OpenFolder.checked(folder);
    Path root =
        roots.stream()
            .filter(folder::startsWith)
            .min(Comparator.naturalOrder())
            .orElseThrow(() -> new IOException(folder + " is in no workspace"));
    OpenFolder at = OpenFolder.at(root);
    for (int i = root.getNameCount(); i < folder.getNameCount(); i++) {
      try (OpenFolder above = at) {
        at = above.open(folder.getName(i));
      }
    }
    return at;
  }
}

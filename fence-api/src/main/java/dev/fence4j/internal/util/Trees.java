package dev.fence4j.internal.util;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes private folders, and deletes whatever a child left in one. */
public final class Trees {
  public static final Set<PosixFilePermission> OWNER_ONLY =
      PosixFilePermissions.fromString("rwx------");
  public static final FileAttribute<?> PRIVATE_FOLDER = mode("rwx------");
  public static final FileAttribute<?> PRIVATE_FILE = mode("rw-------");
  public static final FileAttribute<?> NO_ACCESS = mode("---------");

  /** Names of 255 bytes at this depth still fit the shortest PATH_MAX, which is macOS's. */
  private static final int MAX_DEPTH = 2;

  private static final int SAFE_LENGTH = 200;

  private final Path root;
  private final Deque<Path> pending = new ArrayDeque<>();
  private @Nullable IOException firstFailure;

  private Trees(Path root) {
    this.root = root;
  }

  private static FileAttribute<?> mode(String permissions) {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
  }

  /** Deletes all that it can, following no link, and then throws the first failure. */
  public static void delete(Path root) throws IOException {
    Trees tree = new Trees(root);
    tree.remove(root, 0);
    if (tree.firstFailure != null) {
      throw tree.firstFailure;
    }
  }

  /** Removes the file that a failed write has left, and returns that failure. */
  public static IOException discard(Path file, IOException failure) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
    return failure;
  }

  private void remove(Path path, int depth) {
    try {
      PosixFileAttributes file =
          Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
      if (file.isDirectory()) {
        if (!file.permissions().containsAll(OWNER_ONLY)) {
          Files.setPosixFilePermissions(path, OWNER_ONLY);
        }
        // A child can nest folders deeper than a path can name, or than the stack can hold.
        if (depth > MAX_DEPTH && path.toString().length() > SAFE_LENGTH) {
          pending.add(Files.move(path, root.resolve(UUID.randomUUID().toString())));
          return;
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
          entries.forEach(entry -> remove(entry, depth + 1));
        } catch (DirectoryIteratorException e) {
          throw e.getCause();
        }
        while (depth == 0 && !pending.isEmpty()) {
          remove(pending.remove(), 1);
        }
      }
      Files.delete(path);
    } catch (NoSuchFileException alreadyGone) {
      // It is already gone.
    } catch (IOException e) {
      firstFailure = firstFailure == null ? e : firstFailure;
    }
  }
}

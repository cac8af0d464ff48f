package dev.fence4j.undo.internal.folder;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.tree.Type;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Sets modes, and opens what a child has locked against its own user. */
final class Modes {
  static final Path SELF = Path.of(".");

  /** The mode that an entry has while it is unlocked. */
  static final int UNLOCKED = 0700;

  private Modes() {}

  /** Lets this user read an entry of theirs until the result is closed. */
  static Closeable unlockToRead(Path path, Found found) throws IOException {
    boolean isFolder = found.type() == Type.FOLDER;
    int needed = isFolder ? 0500 : 0400;
    if ((found.stat().mode() & needed) == needed
        || (Files.isReadable(path) && (!isFolder || Files.isExecutable(path)))
        // The file's other name may be outside the folder.
        || (!isFolder && found.links() > 1)) {
      return () -> {};
    }
    unlock(path, found);
    return () ->
        Files.setAttribute(checked(path, found), "unix:mode", found.stat().mode(), NOFOLLOW_LINKS);
  }

  /**
   * Java can change the mode of an entry that it cannot open only by path. So the path is checked
   * first, and the new mode is one that gives no other user anything.
   */
  static void unlock(Path path, Found found) throws IOException {
    Files.setPosixFilePermissions(checked(path, found), Trees.OWNER_ONLY);
  }

  private static Path checked(Path path, Found found) throws IOException {
    if (!path.toRealPath().equals(path) || !Found.at(path).key().equals(found.key())) {
      throw new IOException(Text.quoted(path) + " was replaced meanwhile");
    }
    return path;
  }

  static void set(OpenFolder folder, Path name, int mode) throws IOException {
    if (mode > 0777) {
      // The set-id and sticky bits cannot be set through a descriptor.
      Files.setAttribute(folder.checkedPath(name), "unix:mode", mode, NOFOLLOW_LINKS);
    } else {
      folder.attributes(name).setPermissions(permissions(mode));
    }
  }

  private static Set<PosixFilePermission> permissions(int mode) {
    StringBuilder text = new StringBuilder("rwxrwxrwx");
    for (int i = 0; i < text.length(); i++) {
      if ((mode & 0400 >> i) == 0) {
        text.setCharAt(i, '-');
      }
    }
    return PosixFilePermissions.fromString(text.toString());
  }
}

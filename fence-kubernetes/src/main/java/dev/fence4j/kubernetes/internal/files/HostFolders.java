package dev.fence4j.kubernetes.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.undo.internal.folder.FolderWriter;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.folder.Found;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Reads and writes the host's entries through open folders, and so through no link. */
final class HostFolders implements Closeable {
  /** Each level is held open. */
  private static final int MAX_DEPTH = 256;

  private final ReturnRules rules;
  private final Stat owner;
  private final String temporaryName =
      ".fence-return-" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  /** The folders from a grant's top down to the one that was last opened. */
  private final Deque<OpenFolder> open = new ArrayDeque<>();

  /** {@code owner} has the user and group for new entries. */
  HostFolders(ReturnRules rules, Stat owner) {
    this.rules = rules;
    this.owner = owner;
  }

  /**
   * Opens the folder above a path, for the calls below. Returns the first step that is no folder,
   * if there is one.
   */
  Optional<Path> openAbove(Path path, boolean makesMissing) throws IOException {
    if (path.getNameCount() > MAX_DEPTH) {
      throw new IOException("it lies over " + MAX_DEPTH + " folders deep");
    }
    Path parent = path.resolveSibling("");
    Path top = rules.top(path).equals(path) ? parent : rules.top(path);
    while (!open.isEmpty()
        && !(parent.startsWith(open.getLast().path()) && open.getFirst().path().equals(top))) {
      open.removeLast().close();
    }
    if (open.isEmpty()) {
      open.add(OpenFolder.at(top));
    }
    while (!open.getLast().path().equals(parent)) {
      Path name = parent.getName(open.getLast().path().getNameCount());
      Path next = open.getLast().path().resolve(name);
      if (makesMissing && Files.notExists(next, NOFOLLOW_LINKS) && rules.mayWrite(next)) {
        makeFolder(next, 0755);
      } else if (!Files.isDirectory(next, NOFOLLOW_LINKS)) {
        return Optional.of(next);
      }
      open.add(open.getLast().open(name));
    }
    return Optional.empty();
  }

  /**
   * The pod's copy of a folder is always open to its owner, so a command has no mode to change
   * first.
   */
  private OpenFolder unlocked() throws IOException {
    OpenFolder folder = open.getLast();
    if (!Files.isWritable(folder.path()) && rules.mayWrite(folder.path())) {
      setMode(folder, Version.folder(Found.at(folder.path()).stat().mode()).mode());
    }
    return folder;
  }

  @Nullable Version versionAt(Path path) throws IOException {
    try {
      Found found = Found.at(path);
      Stat stat = found.stat();
      if (found.type() == Type.FOLDER) {
        return Version.folder(stat.mode());
      }
      Content content =
          found.type() == Type.SPECIAL
              ? out -> {}
              : Version.contentOf(open.getLast(), path.getFileName(), found.type());
      return Version.of(
          found.type(),
          stat.mode(),
          stat.modified(),
          Names.of(path),
          content,
          OutputStream.nullOutputStream());
    } catch (NoSuchFileException absent) {
      return null;
    } catch (AccessDeniedException unreadable) {
      return new Version(Type.UNREADABLE, 0, 0, Hash.NONE);
    }
  }

  /** Returns false for a folder that is not empty. */
  boolean delete(Path path, boolean isFolder) throws IOException {
    try {
      if (isFolder) {
        unlocked().deleteFolder(path.getFileName());
      } else {
        unlocked().deleteFile(path.getFileName());
      }
      return true;
    } catch (DirectoryNotEmptyException e) {
      return false;
    }
  }

  void makeFolder(Path path, int mode) throws IOException {
    writer().folder(unlocked(), path.getFileName(), owner);
    setMode(path, mode);
  }

  void setMode(Path path, int mode) throws IOException {
    try (OpenFolder folder = open.getLast().open(path.getFileName())) {
      setMode(folder, mode);
    }
  }

  private static void setMode(OpenFolder folder, int mode) throws IOException {
    Stat now = Found.at(folder.path()).stat();
    FolderWriter.finishFolder(folder, stat(now, (now.mode() & ~0777) | mode, 0), now.modified());
  }

  void putFile(Path path, int mode, long modified, Content content) throws IOException {
    writer().file(unlocked(), path.getFileName(), stat(ownerOf(path), mode, modified), content);
  }

  void putLink(Path path, long modified, String text) throws IOException {
    if (text.isEmpty() || text.contains("\0")) {
      throw new IOException("it is no valid link");
    }
    writer().link(unlocked(), path.getFileName(), stat(ownerOf(path), 0, modified), text);
  }

  private Stat ownerOf(Path path) throws IOException {
    return Files.exists(path, NOFOLLOW_LINKS) ? Found.at(path).stat() : owner;
  }

  private FolderWriter writer() {
    return new FolderWriter(open.getFirst(), temporaryName);
  }

  private static Stat stat(Stat ids, int mode, long modified) {
    return new Stat(mode, ids.uid(), ids.gid(), 0, modified, 0, 0);
  }

  /** It can be used again afterwards. */
  @Override
  public void close() throws IOException {
    while (!open.isEmpty()) {
      open.removeLast().close();
    }
  }
}

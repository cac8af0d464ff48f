package dev.fence4j.kubernetes.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.util.Text;
import dev.fence4j.spi.Access;
import dev.fence4j.undo.internal.folder.FolderWriter.Content;
import dev.fence4j.undo.internal.folder.Found;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Walks the host's files that a pod gets. It follows no link, and leaves out what is hidden. */
final class Upload {
  private final CopiedPaths paths;
  private final Inventory inventory;

  /** Null while the files are only being counted. */
  private final @Nullable DataOutputStream out;

  private long bytes;

  Upload(CopiedPaths paths, Inventory inventory, @Nullable DataOutputStream out) {
    this.paths = paths;
    this.inventory = inventory;
    this.out = out;
  }

  /** Sends only those of its entries that the inventory lacks. */
  void add(Path root) throws IOException {
    if (Files.isDirectory(root, NOFOLLOW_LINKS)) {
      addFolder(root, Found.at(root), () -> OpenFolder.at(root));
    } else if (Files.isRegularFile(root, NOFOLLOW_LINKS)) {
      try (OpenFolder parent = OpenFolder.at(root.resolveSibling(""))) {
        addEntry(parent, root.getFileName());
      }
    }
  }

  private interface Opener {
    OpenFolder open() throws IOException;
  }

  private void addFolder(Path path, Found found, Opener opener) throws IOException {
    String name = Names.of(path);
    if (inventory.get(name) == null) {
      Version version = Version.folder(found.stat().mode());
      note(name, version, 0);
      if (out != null) {
        new FileRecord(FileRecord.FOLDER, version.mode(), 0, name).write(out);
      }
    }
    try (OpenFolder folder = opener.open()) {
      for (Path entry : folder.names(Inventory.MAX_ENTRIES)) {
        addEntry(folder, entry);
      }
    } catch (AccessDeniedException | NoSuchFileException closedOrGone) {
      // A command on this machine could not have read it either.
    }
  }

  private void addEntry(OpenFolder parent, Path entry) throws IOException {
    Path path = parent.path().resolve(entry);
    String name = Names.of(path);
    if (inventory.get(name) != null
        || paths.rules().access(path) == Access.NONE
        || name.length() > FileRecord.MAX_PATH) {
      return;
    }
    try {
      Found found = Found.at(path);
      if (found.type() == Type.FOLDER) {
        addFolder(path, found, () -> parent.open(entry));
      } else if (found.type() != Type.SPECIAL) {
        note(name, send(parent, entry, name, found), found.stat().size());
      }
    } catch (AccessDeniedException | NoSuchFileException closedOrGone) {
      // A command on this machine could not have read it either.
    }
  }

  private Version send(OpenFolder parent, Path entry, String name, Found found) throws IOException {
    Stat stat = found.stat();
    if (out == null) {
      return new Version(found.type(), 0, 0, Hash.NONE);
    }
    Content content = Version.contentOf(parent, entry, found.type());
    char kind = found.type() == Type.LINK ? FileRecord.LINK : FileRecord.FILE;
    new FileRecord(kind, stat.mode() & 0777, stat.modified(), name).write(out);
    try (OutputStream chunks = FileRecord.chunks(out)) {
      return Version.of(found.type(), stat.mode(), stat.modified(), name, content, chunks);
    }
  }

  private void note(String name, Version version, long size) throws FenceException {
    inventory.put(name, version);
    bytes += size;
    if (bytes > paths.limit() || !inventory.hasRoomFor(0, 0)) {
      boolean isCount = bytes <= paths.limit();
      throw new FenceException(
          FenceException.TOO_LARGE,
          "The grants hold more than a pod is given: over %s, by the time of %s."
              .formatted(
                  isCount ? Inventory.MAX_ENTRIES + " files" : paths.limit() + " bytes",
                  Text.quoted(Names.toPath(name))),
          "Grant less, or deny reading the folders that the command does not need"
              + (isCount ? "." : ", or raise copyLimit on the backend's builder."));
    }
  }
}

package dev.fence4j.undo.internal.folder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.fence4j.internal.host.FileNames;
import dev.fence4j.internal.host.OpenFolder;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Trees;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Stat;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.time.Duration;
import java.util.List;

/**
 * Writes entries into a tree that a child can change, following no link and writing through no hard
 * link. It knows nothing of checkpoints.
 *
 * <p>Java can make a folder or a link, and set an owner, only by path. So each entry is prepared
 * whole in the top folder, where a path has no step for a child to replace, and is then renamed
 * into its open folder. A reader sees the old entry or the new one.
 */
public final class FolderWriter {
  private static final Duration FOR_LN = Duration.ofSeconds(30);

  /** Gives a file's bytes. If it throws, the file is not replaced. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private interface Preparation {
    void in(OpenFolder folder, Path path) throws IOException;
  }

  private final OpenFolder top;
  private final Path temporary;

  /** Entries are prepared under {@code temporaryName}, which nothing else may use. */
  public FolderWriter(OpenFolder top, String temporaryName) {
    this.top = top;
    temporary = Path.of(temporaryName);
  }

  /** Makes or replaces a file, with the mode, owner and time of {@code stat}. */
  public void file(OpenFolder folder, Path name, Stat stat, Content content) throws IOException {
    place(
        folder,
        name,
        (in, path) -> {
          try (OutputStream out = in.create(temporary, Trees.PRIVATE_FILE)) {
            content.writeTo(out);
          }
          setTime(path, stat);
          int mode = setOwner(path, stat) ? stat.mode() : stat.mode() & 0777;
          Files.setAttribute(path, "unix:mode", mode, NOFOLLOW_LINKS);
        });
  }

  /** Makes or replaces a symlink. The target is in the form of {@link Names}. */
  public void link(OpenFolder folder, Path name, Stat stat, String target) throws IOException {
    place(
        folder,
        name,
        (in, path) -> {
          createLink(path, target);
          setTime(path, stat);
          setOwner(path, stat);
        });
  }

  /** Makes a folder of mode 700. Once it is filled, {@link #finishFolder} gives it its own. */
  public void folder(OpenFolder folder, Path name, Stat stat) throws IOException {
    place(
        folder,
        name,
        (in, path) -> {
          Files.createDirectory(path, Trees.PRIVATE_FOLDER);
          setOwner(path, stat);
          // It may have inherited the set-group-id bit.
          Files.setAttribute(path, "unix:mode", Modes.UNLOCKED, NOFOLLOW_LINKS);
        });
  }

  /** Gives a folder the owner and mode of {@code access}, and this time. */
  public static void finishFolder(OpenFolder folder, Stat access, long modified)
      throws IOException {
    Stat now = Found.at(folder.path()).checkIsIn(folder, Modes.SELF).stat();
    PosixFileAttributeView view = folder.attributes(Modes.SELF);
    try {
      if (now.modified() != modified) {
        view.setTimes(FileTime.from(modified, NANOSECONDS), null, null);
      }
      if (now.uid() != access.uid() || now.gid() != access.gid()) {
        UserPrincipalLookupService users =
            folder.path().getFileSystem().getUserPrincipalLookupService();
        view.setGroup(users.lookupPrincipalByGroupName(Integer.toString(access.gid())));
        view.setOwner(users.lookupPrincipalByName(Integer.toString(access.uid())));
      }
    } catch (FileSystemException notTheOwner) {
      // This user can write in the folder, and its time and owner are not theirs to set.
    }
    if (now.mode() != access.mode()) {
      Modes.set(folder, Modes.SELF, access.mode());
    }
  }

  /** Removes what a writer with this temporary name left in a folder when it was killed. */
  public void removeLeftover(OpenFolder folder) throws IOException {
    try {
      if (folder.attributes(temporary).readAttributes().isDirectory()) {
        folder.deleteFolder(temporary);
      } else {
        folder.deleteFile(temporary);
      }
    } catch (NoSuchFileException none) {
      // That is the usual case.
    }
  }

  private void place(OpenFolder folder, Path name, Preparation preparation) throws IOException {
    try {
      placeFrom(top, folder, name, preparation);
    } catch (AtomicMoveNotSupportedException | AccessDeniedException e) {
      // The folder is on another mount, or the top one belongs to another user.
      placeFrom(folder, folder, name, preparation);
    }
  }

  private void placeFrom(OpenFolder from, OpenFolder folder, Path name, Preparation preparation)
      throws IOException {
    try {
      preparation.in(from, from.checkedPath(temporary));
      from.move(temporary, folder, name);
    } catch (IOException e) {
      removeLeftover(from);
      throw e;
    }
  }

  private static void createLink(Path path, String target) throws IOException {
    Path parsed = Names.toPath(target);
    if (Names.of(parsed).equals(target)
        || !FileNames.canSpell(parsed)
        || !FileNames.canSpell(path)) {
      Files.createSymbolicLink(path, parsed);
      return;
    }
    // A Path drops a repeated or last slash, as in the common "ln -s folder/ name".
    String text = new String(target.getBytes(ISO_8859_1), FileNames.charset());
    Subprocess.Result ln =
        new Subprocess(List.of("/bin/ln", "-sn", "--", text, path.toString()), FOR_LN)
            .runUninterruptibly();
    if (ln.status() != 0) {
      throw new IOException(ln.errors().strip());
    }
  }

  private static void setTime(Path path, Stat stat) throws IOException {
    Files.setAttribute(
        path, "lastModifiedTime", FileTime.from(stat.modified(), NANOSECONDS), NOFOLLOW_LINKS);
  }

  /** Returns false if this user may not give the entry away. It must then get no set-id bit. */
  private static boolean setOwner(Path path, Stat stat) throws IOException {
    Stat made = Found.at(path).stat();
    try {
      if (made.gid() != stat.gid()) {
        Files.setAttribute(path, "unix:gid", stat.gid(), NOFOLLOW_LINKS);
      }
      if (made.uid() != stat.uid()) {
        Files.setAttribute(path, "unix:uid", stat.uid(), NOFOLLOW_LINKS);
      }
      return true;
    } catch (FileSystemException notPermitted) {
      return false;
    }
  }
}

package dev.fence4j.internal.state;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Text;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/**
 * The folder {@code fence-UID}, which only this user can enter. Programs go in {@code
 * fence-UID-bin} beside it, which launches may read, so that they need no extra mount.
 */
public record StateFolder(Path path, long uid) {
  /** Leaves room for a launch's sockets within the 103 bytes that every system allows. */
  private static final int MAX_PATH_BYTES = 70;

  private static final String OTHERS = "other-folders";

  /** Makes or verifies this user's folder inside {@code base}. */
  static StateFolder in(Path base) throws FenceException {
    try {
      Path parent = Files.isDirectory(base) ? base : Files.createDirectories(base);
      // Java 17 has no portable getuid, so ask who owns a new file.
      long uid = Probes.ask(parent, Probes::ownerOf);
      StateFolder folder = new StateFolder(parent.toRealPath().resolve("fence-" + uid), uid);
      folder.ensure();
      return folder;
    } catch (IOException e) {
      throw StateFiles.unusable(base, e);
    }
  }

  /** Makes the folder if a cleaner of temporary files took it, and checks that it is ours. */
  void ensure() throws IOException {
    ensurePrivate(path, programsBeside(path), runsBeside(path));
  }

  void ensurePrivate(Path... folders) throws IOException {
    for (Path folder : folders) {
      createPrivate(folder);
      if (!Files.isDirectory(folder, NOFOLLOW_LINKS)
          || Probes.ownerOf(folder) != uid
          || !Files.getPosixFilePermissions(folder, NOFOLLOW_LINKS).equals(Trees.OWNER_ONLY)) {
        throw new IOException(folder + " is not a folder of mode 700 that belongs to this user");
      }
    }
  }

  public static Path programsBeside(Path stateFolder) {
    return stateFolder.resolveSibling(stateFolder.getFileName() + "-bin");
  }

  /**
   * Holds the folders of {@code Sandbox.newFolder}. They cannot be in the state folder, where no
   * grant is allowed.
   */
  public static Path runsBeside(Path stateFolder) {
    return stateFolder.resolveSibling(stateFolder.getFileName() + StateFiles.RUNS);
  }

  /** Where one sandbox keeps those folders. */
  static Path runsOf(Path ownerFolder) {
    return runsBeside(Objects.requireNonNull(ownerFolder.getParent()))
        .resolve(ownerFolder.getFileName());
  }

  void checkFitForLaunches() throws FenceException {
    String text = path.toString();
    if (text.getBytes(StandardCharsets.UTF_8).length > MAX_PATH_BYTES) {
      throw StateFiles.unusable(path, new IOException("a socket's path there would be too long"));
    }
    // JAVA_TOOL_OPTIONS, which names the temporary folder, has no escape for these.
    if (text.contains("\"") || !text.equals(Text.printable(text))) {
      throw StateFiles.unusable(
          path, new IOException("its name holds a quote or a control character"));
    }
  }

  /** The folder for programs that backends carry. */
  public Path programFolder() throws FenceException {
    Path folder = programsBeside(path);
    boolean runs;
    try {
      ensure();
      // access(2) refuses execution on a noexec mount, whatever the mode.
      runs = Probes.ask(folder, Files::isExecutable);
    } catch (IOException e) {
      throw StateFiles.unusable(folder, e);
    }
    if (!runs) {
      throw new FenceException(
          FenceException.STATE_FOLDER,
          "Programs cannot run from " + Text.quoted(path) + ": it is mounted noexec.",
          "Name a folder on another file system " + StateFiles.SETTING);
    }
    return folder;
  }

  /** Records another folder of this user's, so that every sandbox hides it from its launches. */
  void list(StateFolder other) throws IOException {
    if (!other.path.equals(path)) {
      Path links = path.resolve(OTHERS);
      createPrivate(links);
      String name =
          UUID.nameUUIDFromBytes(other.path.toString().getBytes(StandardCharsets.UTF_8)).toString();
      try {
        Files.createSymbolicLink(links.resolve(name), other.path);
      } catch (FileAlreadyExistsException listedBefore) {
        // Nothing to add.
      }
    }
  }

  /** The recorded folders that still exist. The others are forgotten. */
  List<Path> listed() throws IOException {
    List<Path> folders = new ArrayList<>();
    if (Files.isDirectory(path.resolve(OTHERS))) {
      try (DirectoryStream<Path> links = Files.newDirectoryStream(path.resolve(OTHERS))) {
        for (Path link : links) {
          try {
            folders.add(link.toRealPath());
          } catch (IOException gone) {
            Files.deleteIfExists(link);
          }
        }
      }
    }
    return folders;
  }

  static void createPrivate(Path folder) throws IOException {
    try {
      Files.createDirectory(folder, Trees.PRIVATE_FOLDER);
    } catch (FileAlreadyExistsException shared) {
      // Every sandbox of this user uses it.
    }
  }
}

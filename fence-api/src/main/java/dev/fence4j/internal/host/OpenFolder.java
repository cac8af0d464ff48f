package dev.fence4j.internal.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NotDirectoryException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A folder in which a launch may swap anything for a symlink at any moment. Each call is made on
 * the folder's descriptor, takes one name, and follows no link. A JDK that cannot do that, as on
 * macOS, checks the path just before.
 */
@SuppressWarnings("StreamResourceLeak") // Each stream is closed with its OpenFolder.
public final class OpenFolder implements Closeable {
  private static final Set<OpenOption> EXISTING_FILE = Set.of(NOFOLLOW_LINKS);
  private static final Set<OpenOption> NEW_FILE = Set.of(CREATE_NEW, WRITE, NOFOLLOW_LINKS);

  private final Path path;
  private final DirectoryStream<Path> stream;

  private OpenFolder(Path path, DirectoryStream<Path> stream) {
    this.path = path;
    this.stream = stream;
  }

  /** Opens the top of a tree, by its real path. */
  public static OpenFolder at(Path path) throws IOException {
    return new OpenFolder(path, Files.newDirectoryStream(checked(path)));
  }

  /** Refuses a path that passes through a link, or is a FIFO, whose opening would block. */
  public static Path checked(Path folder) throws IOException {
    if (!Files.isDirectory(folder) || !folder.toRealPath().equals(folder)) {
      throw new NotDirectoryException(folder.toString());
    }
    return folder;
  }

  /** Where the folder was when it was opened. */
  public Path path() {
    return path;
  }

  public OpenFolder open(Path name) throws IOException {
    return stream instanceof SecureDirectoryStream<Path> secure
        ? new OpenFolder(path.resolve(name), secure.newDirectoryStream(name, NOFOLLOW_LINKS))
        : at(path.resolve(name));
  }

  /** Up to {@code most} of the folder's names. It can be called once. */
  public List<Path> names(int most) throws IOException {
    List<Path> names = new ArrayList<>();
    try {
      for (Path entry : stream) {
        if (names.size() == most) {
          break;
        }
        names.add(entry.getFileName());
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return names;
  }

  public InputStream read(Path name) throws IOException {
    return Channels.newInputStream(channel(name, EXISTING_FILE));
  }

  /** Makes a file that does not exist yet, so that no hard link leads to it. */
  public OutputStream create(Path name, FileAttribute<?>... mode) throws IOException {
    return Channels.newOutputStream(channel(name, NEW_FILE, mode));
  }

  private SeekableByteChannel channel(Path name, Set<OpenOption> options, FileAttribute<?>... mode)
      throws IOException {
    return stream instanceof SecureDirectoryStream<Path> secure
        ? secure.newByteChannel(name, options, mode)
        : Files.newByteChannel(checkedPath(name), options, mode);
  }

  /** Removes anything but a folder. */
  public void deleteFile(Path name) throws IOException {
    if (stream instanceof SecureDirectoryStream<Path> secure) {
      secure.deleteFile(name);
    } else {
      Files.delete(checkedPath(name));
    }
  }

  /** Removes an empty folder. */
  public void deleteFolder(Path name) throws IOException {
    if (stream instanceof SecureDirectoryStream<Path> secure) {
      secure.deleteDirectory(name);
    } else {
      Files.delete(checkedPath(name));
    }
  }

  /** Renames in one step, over any file that has the new name. */
  public void move(Path name, OpenFolder target, Path newName) throws IOException {
    if (stream instanceof SecureDirectoryStream<Path> secure
        && target.stream instanceof SecureDirectoryStream<Path> other) {
      secure.move(name, other, newName);
    } else {
      Files.move(checkedPath(name), target.checkedPath(newName), ATOMIC_MOVE);
    }
  }

  /** The attributes of an entry, or with the name "." of the folder itself. */
  public PosixFileAttributeView attributes(Path name) throws IOException {
    return stream instanceof SecureDirectoryStream<Path> secure
        ? secure.getFileAttributeView(name, PosixFileAttributeView.class, NOFOLLOW_LINKS)
        : Files.getFileAttributeView(
            checkedPath(name), PosixFileAttributeView.class, NOFOLLOW_LINKS);
  }

  /** An entry's path, for the calls that Java cannot make on a descriptor. */
  public Path checkedPath(Path name) throws IOException {
    return checked(path).resolve(name);
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}

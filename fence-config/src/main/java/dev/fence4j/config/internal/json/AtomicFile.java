package dev.fence4j.config.internal.json;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.fence4j.config.ConfigException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * Replaces a file in one step. The host writes it outside the fence, often in a folder where a
 * child could plant a link. So a link at its name is replaced, and a link in its path is refused.
 */
public final class AtomicFile {
  private static final Set<OpenOption> FRESH = Set.of(CREATE_NEW, WRITE);

  private AtomicFile() {}

  /** Whether the name stands for a stream or a device, as {@code /dev/stdin} does. */
  public static boolean isStream(Path file) {
    return file.startsWith("/proc") || (file.startsWith("/dev") && !file.startsWith("/dev/shm"));
  }

  /** Refuses what {@link #write} would, and also a pipe or a device, which it would replace. */
  public static void checkWritable(Path file) throws ConfigException {
    checkPath(file);
    try {
      if (Files.exists(file, NOFOLLOW_LINKS)
          && Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isOther()) {
        throw notAFile(file);
      }
    } catch (IOException e) {
      throw JsonFile.unreadable(file, e);
    }
  }

  private static void checkPath(Path file) throws ConfigException {
    Path folder = file.getParent();
    if (folder == null || isStream(file.normalize()) || Files.isDirectory(file, NOFOLLOW_LINKS)) {
      throw notAFile(file);
    }
    // Only root can plant a link directly under /, and macOS has /tmp and /var there.
    for (Path at = folder; at != null && at.getNameCount() > 1; at = at.getParent()) {
      if (Files.isSymbolicLink(at)) {
        throw ConfigException.of(
            file,
            "the way to it passes through the symlink " + at + ", which a launch may have planted",
            "if you mean it, give the real path");
      }
    }
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw ConfigException.of(
          file, "its folder is missing or not writable", "create it, or choose another");
    }
  }

  private static ConfigException notAFile(Path file) {
    return ConfigException.of(file, "this is a folder, a device or a pipe", "name a plain file");
  }

  /** Writes a file's bytes, and leaves the stream open. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  /** With no {@code mode}, the umask decides the permissions. */
  public static void write(Path file, Content content, Limits limits, FileAttribute<?>... mode)
      throws IOException {
    checkPath(file);
    Path temporary = Path.of(".fence-" + UUID.randomUUID() + ".tmp");
    Path folder = Objects.requireNonNull(file.getParent());
    try (DirectoryStream<Path> opened = open(folder)) {
      if (opened instanceof SecureDirectoryStream<Path> held) {
        SeekableByteChannel channel = held.newByteChannel(temporary, FRESH, mode);
        try {
          fill(channel, content, file, limits);
          held.move(temporary, held, file.getFileName());
        } catch (IOException | RuntimeException e) {
          held.deleteFile(temporary);
          throw e;
        }
      } else {
        try {
          fill(Files.newByteChannel(folder.resolve(temporary), FRESH, mode), content, file, limits);
          Files.move(folder.resolve(temporary), file, ATOMIC_MOVE);
        } finally {
          Files.deleteIfExists(folder.resolve(temporary));
        }
      }
    }
  }

  /**
   * Opens the folder one name at a time where the JDK can, so that a running launch cannot swap in
   * a link after the check. If another user's folder above cannot be listed, the one below it is
   * opened by its whole path.
   */
  @SuppressWarnings("StreamResourceLeak") // The caller closes it.
  private static DirectoryStream<Path> open(Path folder) throws IOException {
    Path parent = folder.getParent();
    if (parent == null
        || folder.getNameCount() == 1
        || (!Files.isReadable(parent) && !Files.getOwner(parent).equals(Files.getOwner(folder)))) {
      return Files.newDirectoryStream(folder);
    }
    try (DirectoryStream<Path> above = open(parent)) {
      return above instanceof SecureDirectoryStream<Path> held
          ? held.newDirectoryStream(folder.getFileName(), NOFOLLOW_LINKS)
          : Files.newDirectoryStream(folder);
    }
  }

  private static void fill(SeekableByteChannel channel, Content content, Path file, Limits limits)
      throws IOException {
    try (channel) {
      content.writeTo(Channels.newOutputStream(channel));
      if (channel.size() > limits.bytes()) {
        String problem = "it would be larger than " + limits.mebibytes() + " MiB";
        throw ConfigException.of(
            file, problem + ", and could not be read back", "shorten its lists");
      }
      if (channel instanceof FileChannel onDisk) {
        onDisk.force(true);
      }
    }
  }
}

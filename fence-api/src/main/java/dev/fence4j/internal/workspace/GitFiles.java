package dev.fence4j.internal.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Reads a workspace's git files, each whole or not at all. An earlier launch may have written them
 * to use up the host's time, stack or heap, so the work is bounded.
 */
public final class GitFiles {
  private static final int MIB = 1 << 20;
  private static final int MAX_FILE = 4 * MIB;
  private static final int MAX_TOTAL = 32 * MIB;

  private int total;

  /** Regular files only: opening a FIFO that an earlier launch left would block for ever. */
  public String read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file)) {
      // Some files in /proc block too. They look like regular files of size 0, so those are not
      // read.
      byte[] bytes = Files.size(file) == 0 ? new byte[0] : in.readNBytes(MAX_FILE + 1);
      total += bytes.length;
      if (bytes.length > MAX_FILE || total > MAX_TOTAL) {
        throw new FenceException(
            FenceException.BAD_PATH,
            "Fence reads git's settings up to %d MiB a file and %d MiB in all, and %s passes that."
                .formatted(MAX_FILE / MIB, MAX_TOTAL / MIB, Text.quoted(file)),
            "Shorten that file: Fence could not protect the programs that the rest of it names.");
      }
      return new String(bytes, UTF_8);
    } catch (NoSuchFileException placeholderJustRemoved) {
      return "";
    }
  }

  static boolean isGitFolder(Path folder) {
    // HEAD alone would not do: a launch could delete it to hide the settings from the next launch.
    return Files.exists(folder.resolve("HEAD"), NOFOLLOW_LINKS)
        || Files.isRegularFile(folder.resolve("config"))
        || Files.isRegularFile(folder.resolve("commondir"));
  }

  static void limit(int count, int most, String what) throws IOException {
    if (count > most) {
      throw new IOException("more than " + most + " " + what);
    }
  }
}

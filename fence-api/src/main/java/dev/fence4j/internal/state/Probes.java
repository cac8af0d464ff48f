package dev.fence4j.internal.state;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.StateFiles;
import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.regex.Pattern;

/**
 * Empty files that are made briefly to learn something about a folder. A killed host leaves one
 * behind, so each new sandbox removes all that it finds. A host whose probe is removed early tries
 * again.
 */
public final class Probes {
  private static final Pattern IN_SHARED_FOLDER = Pattern.compile("\\.fence-[0-9a-z]{12}");

  /** Unpacking a program never takes this long, so an older temporary file was left by a crash. */
  private static final Duration UNPACKING = Duration.ofMinutes(1);

  private Probes() {}

  /** Something to learn from a new file. */
  interface Question<T> {
    T of(Path file) throws IOException;
  }

  /** Asks about a new file of mode 700. */
  static <T> T ask(Path folder, Question<T> question) throws IOException {
    while (true) {
      Path probe = Files.createFile(StateFiles.newProbe(folder), Trees.PRIVATE_FOLDER);
      try {
        T answer = question.of(probe);
        Files.delete(probe);
        return answer;
      } catch (NoSuchFileException takenForALeftover) {
        // Another sandbox removed the probe, so the answer is not valid. Try again.
      } catch (IOException e) {
        throw Trees.discard(probe, e);
      }
    }
  }

  /** Removes what killed hosts left beside a state folder, and in its folder for programs. */
  static void removeLeftovers(Path programs, long uid) throws IOException {
    long longAgo = System.currentTimeMillis() - UNPACKING.toMillis();
    remove(
        programs,
        entry -> {
          String name = String.valueOf(entry.getFileName());
          if (name.endsWith(".new") || name.startsWith("jna")) {
            return attributes(entry).lastModifiedTime().toMillis() < longAgo;
          }
          return attributes(entry).size() == 0;
        });
    remove(
        programs.resolveSibling(""),
        entry ->
            IN_SHARED_FOLDER.matcher(String.valueOf(entry.getFileName())).matches()
                && attributes(entry).size() == 0
                && ownerOf(entry) == uid);
  }

  private static void remove(Path folder, Question<Boolean> isLeftover) throws IOException {
    if (!Files.isReadable(folder)) {
      return;
    }
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        try {
          if (isLeftover.of(entry) && attributes(entry).isRegularFile()) {
            Files.delete(entry);
          }
        } catch (NoSuchFileException removedByItsMaker) {
          // Its maker has just removed it, as usual.
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
  }

  private static BasicFileAttributes attributes(Path file) throws IOException {
    return Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
  }

  static long ownerOf(Path path) throws IOException {
    return Integer.toUnsignedLong((Integer) Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS));
  }
}

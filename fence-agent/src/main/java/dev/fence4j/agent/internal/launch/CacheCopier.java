package dev.fence4j.agent.internal.launch;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Subprocess;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.CopyOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Fills a private folder from one of the user's, before any launch can write to it. It makes no
 * hard links, because a write through one would change the user's file. If the source is absent,
 * the folder stays empty.
 */
public final class CacheCopier {
  private static final Duration COPY_TIMEOUT = Duration.ofDays(1);

  private interface Step {
    void apply(Path from, Path to) throws IOException;
  }

  private CacheCopier() {}

  /** Copies a folder, sharing its blocks where the file system can. Links stay links. */
  public static void copy(Path from, Path to) throws IOException {
    if (Files.isDirectory(from) && !reflink(from.toRealPath(), Files.createDirectories(to))) {
      CopyOption[] options = {NOFOLLOW_LINKS, COPY_ATTRIBUTES, REPLACE_EXISTING};
      eachFile(from, to, (file, copy) -> Files.copy(file, copy, options));
    }
  }

  /** Copies the folders, and makes a symlink for each file. For files never edited in place. */
  public static void linkFiles(Path from, Path to) throws IOException {
    if (Files.isDirectory(from)) {
      eachFile(from, to, (file, link) -> Files.createSymbolicLink(link, file));
    }
  }

  public static void link(Path target, Path link) throws IOException {
    if (Files.exists(target) && !Files.exists(link, NOFOLLOW_LINKS)) {
      Files.createDirectories(link.resolve("..").normalize());
      Files.createSymbolicLink(link, target.toRealPath());
    }
  }

  /** Writes a file in place of any link of that name, and never through a link to a folder. */
  public static void replace(Path folder, String name, String text) throws IOException {
    Path file = folder;
    for (Path part : Path.of(name)) {
      if (Files.isSymbolicLink(file)) {
        throw new FenceException(
            PartFailures.CODE,
            "Cannot write " + Text.quoted(name) + " into a folder that is linked to the user's.",
            "In the preset, list that folder's files under \"readOnly\", not the folder itself.");
      }
      file = Files.createDirectories(file).resolve(part);
    }
    Files.deleteIfExists(file);
    Files.writeString(file, text);
  }

  /** Links each entry that {@code to} lacks. A link grants nothing, so hidden files stay hidden. */
  public static void linkOthers(Path from, Path to) throws IOException {
    for (Path other : entries(from)) {
      link(other, to.resolve(from.relativize(other)));
    }
  }

  /** The entries that lie {@code depth} levels below a folder. */
  public static List<Path> entries(Path folder, int depth) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path entry : entries(folder)) {
      found.addAll(depth == 1 ? List.of(entry) : entries(entry, depth - 1));
    }
    return found;
  }

  /** Sorted, and empty if there is no such folder. */
  public static List<Path> entries(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }

  /** Runs cp, because Java 17 cannot share blocks between files. Returns false if cp fails. */
  private static boolean reflink(Path from, Path to) throws IOException {
    String clone = OperatingSystem.MACOS.isCurrent() ? "-c" : "--reflink=auto";
    List<String> argv = List.of("/bin/cp", "-RPp", clone, from + "/.", to.toString());
    try {
      return new Subprocess(argv, COPY_TIMEOUT).run().status() == 0;
    } catch (IOException noSuchProgram) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while copying " + from);
    }
  }

  /** Skips files that vanish or cannot be read, since the user's own builds may be running. */
  private static void eachFile(Path from, Path to, Step step) throws IOException {
    Path root = from.toRealPath();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
              throws IOException {
            Files.createDirectories(to.resolve(root.relativize(folder)));
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            try {
              if (!attributes.isOther()) {
                step.apply(file, to.resolve(root.relativize(file)));
              }
            } catch (NoSuchFileException | AccessDeniedException goneOrLocked) {
              // The other files are still worth having.
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) {
            return FileVisitResult.CONTINUE;
          }
        });
  }
}

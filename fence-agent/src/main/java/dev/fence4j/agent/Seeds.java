package dev.fence4j.agent;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.OperatingSystem;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.stream.Stream;

/**
 * Fills a private folder from one of the person's, before any launch can write to it. Never with
 * hard links: a write through one would change the person's file. An absent source is a cold start.
 */
final class Seeds {
  static final boolean MAC = OperatingSystem.MACOS.isCurrent();

  private interface Step {
    void apply(Path from, Path to) throws IOException;
  }

  private Seeds() {}

  /** Copies a folder, sharing its blocks where the file system can. Links stay links. */
  static void copy(Path from, Path to) throws IOException {
    if (Files.isDirectory(from) && !reflink(from.toRealPath(), Files.createDirectories(to))) {
      eachFile(
          from,
          to,
          (file, copy) ->
              Files.copy(file, copy, NOFOLLOW_LINKS, COPY_ATTRIBUTES, REPLACE_EXISTING));
    }
  }

  /**
   * Makes the same folders, with a symlink for each file: for files that no tool edits in place.
   */
  static void linkFiles(Path from, Path to) throws IOException {
    if (Files.isDirectory(from)) {
      eachFile(from, to, (file, link) -> Files.createSymbolicLink(link, file));
    }
  }

  static void link(Path target, Path link) throws IOException {
    if (Files.exists(target) && !Files.exists(link, NOFOLLOW_LINKS)) {
      Files.createDirectories(link.resolve("..").normalize());
      Files.createSymbolicLink(link, target.toRealPath());
    }
  }

  /** Writes a file in place of any link of that name, and never through a link to a folder. */
  static void replace(Path folder, String name, String text) throws IOException {
    Path file = folder;
    for (Path part : Path.of(name)) {
      if (Files.isSymbolicLink(file)) {
        throw new FenceException(
            Run.PART_FAILED,
            "Cannot write " + Text.quoted(name) + " into a folder that is linked to the person's.",
            "In the preset, list that folder's files under \"readOnly\", not the folder itself.");
      }
      file = Files.createDirectories(file).resolve(part);
    }
    Files.deleteIfExists(file);
    Files.writeString(file, text);
  }

  /** Links each entry that {@code to} lacks. It grants nothing: what was hidden stays hidden. */
  static void linkOthers(Path from, Path to) throws IOException {
    for (Path other : entries(from)) {
      link(other, to.resolve(from.relativize(other)));
    }
  }

  static List<Path> entries(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }

  /** Java 17 has no call for this. */
  private static boolean reflink(Path from, Path to) throws IOException {
    String clone = MAC ? "-c" : "--reflink=auto";
    Process copy;
    try {
      copy =
          new ProcessBuilder("/bin/cp", "-RPp", clone, from + "/.", to.toString())
              .redirectErrorStream(true)
              .redirectOutput(Redirect.DISCARD)
              .start();
    } catch (IOException noSuchProgram) {
      return false;
    }
    try {
      return copy.waitFor() == 0;
    } catch (InterruptedException e) {
      copy.destroyForcibly();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while copying " + from);
    }
  }

  /** Passes over what vanishes or is closed to us: the person's own builds may be running. */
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
              return FileVisitResult.CONTINUE;
            } catch (NoSuchFileException | AccessDeniedException e) {
              return visitFileFailed(file, e);
            }
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) {
            return FileVisitResult.CONTINUE;
          }
        });
  }
}

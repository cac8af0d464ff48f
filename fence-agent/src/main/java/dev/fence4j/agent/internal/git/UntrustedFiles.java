package dev.fence4j.agent.internal.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.Set;

/** Reads what a launch may have left in a git folder, following no link and opening no FIFO. */
final class UntrustedFiles {
  private static final int MAX_VALUE = 300;
  private static final int MAX_REFS = 1_000_000;

  private UntrustedFiles() {}

  /** The last bytes of a regular file, or nothing if it is not one. */
  static String tail(Path file, int bytes) throws IOException {
    if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      in.skipNBytes(Math.max(0, Files.size(file) - bytes));
      return new String(in.readNBytes(bytes), UTF_8);
    }
  }

  /** Adds the links and special files under {@code start}, and the refs if it holds them. */
  static void walk(Path common, String start, int depth, Map<String, String> found)
      throws IOException {
    boolean holdsRefs = start.equals("refs");
    Files.walkFileTree(
        common.resolve(start),
        Set.of(),
        depth,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes kind) throws IOException {
            boolean isRef = holdsRefs && !file.toString().endsWith(".lock");
            if (kind.isSymbolicLink() || kind.isOther() || (isRef && kind.isRegularFile())) {
              try {
                found.put(common.relativize(file).toString(), value(file, kind));
              } catch (IOException e) {
                return visitFileFailed(file, e);
              }
            }
            if (found.size() > MAX_REFS) {
              throw new IOException(common + " has more than " + MAX_REFS + " refs");
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure) {
            if (!(failure instanceof NoSuchFileException)) {
              found.put(common.relativize(file).toString(), "(unreadable)");
            }
            return FileVisitResult.CONTINUE;
          }
        });
  }

  /** The start of a regular file, or a description of anything else. */
  static String value(Path file) throws IOException {
    return value(file, Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS));
  }

  private static String value(Path file, BasicFileAttributes kind) throws IOException {
    if (kind.isSymbolicLink()) {
      return "(a link to " + Files.readSymbolicLink(file) + ")";
    }
    if (!kind.isRegularFile()) {
      return "(not a regular file)";
    }
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      return new String(in.readNBytes(MAX_VALUE), UTF_8).strip();
    }
  }
}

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
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads refs from their files. git would skip a broken ref, follow a link and wait on a FIFO, and
 * each of those must be reported.
 */
public final class Refs {
  private static final Pattern OBJECT_ID = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");
  private static final int MAX_VALUE = 300;
  private static final int MAX_REFS = 1_000_000;

  private Refs() {}

  static boolean isObjectId(String value) {
    return OBJECT_ID.matcher(value).matches();
  }

  /** Every ref's value, and a description of each link or special file where a lane can write. */
  static Map<String, String> read(Path common, String namespace) throws IOException {
    Map<String, String> found = new HashMap<>();
    // Loose refs first, as git does: packing writes the packed file and then removes them.
    walk(common, "refs", Integer.MAX_VALUE, found);
    packed(common).forEach(found::putIfAbsent);
    walk(common, "logs/" + namespace, Integer.MAX_VALUE, found);
    walk(common, "objects", 1, found);
    return found;
  }

  static Optional<String> readOne(Path common, String ref) throws IOException {
    Path file = common.resolve(ref);
    try {
      return Optional.of(
          value(file, Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS)));
    } catch (NoSuchFileException notLoose) {
      return Optional.ofNullable(packed(common).get(ref));
    }
  }

  private static void walk(Path common, String start, int depth, Map<String, String> found)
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

  private static Map<String, String> packed(Path common) throws IOException {
    Map<String, String> refs = new HashMap<>();
    try {
      new String(Files.readAllBytes(common.resolve("packed-refs")), UTF_8)
          .lines()
          .map(line -> line.split(" ", 2))
          .filter(fields -> fields.length == 2 && !fields[0].startsWith("#"))
          .forEach(fields -> refs.put(fields[1], fields[0]));
    } catch (NoSuchFileException nonePacked) {
      // Every ref is loose.
    }
    return refs;
  }
}

package dev.fence4j.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDirFactory;

/** Lays out files, and sees them as the host does. It never follows a link. */
final class Tree {
  private Tree() {}

  /** For the cases that are about {@code /tmp}. */
  static final class UnderTmp implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      return Files.createTempDirectory(Path.of("/tmp"), "fence-case-");
    }
  }

  static Path write(Path file, String content) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, content);
  }

  static Path script(Path file, String body) throws IOException {
    return Files.setPosixFilePermissions(
        write(file, "#!/bin/sh\n" + body + "\n"), Trees.OWNER_ONLY);
  }

  /** Removes all that a folder holds, whatever modes a case has left. */
  static void empty(Path folder) throws IOException {
    Files.setPosixFilePermissions(folder, Trees.OWNER_ONLY);
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.toList()) {
        Trees.delete(entry);
      }
    }
  }

  /** Each entry's kind, mode and content, and each file's time. */
  static Map<String, String> snapshot(Path root) throws IOException {
    Map<String, String> entries = new TreeMap<>();
    for (Path path : walk(root)) {
      PosixFileAttributes file =
          Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
      String state = PosixFilePermissions.toString(file.permissions());
      if (file.isSymbolicLink()) {
        state += " link to " + Files.readSymbolicLink(path);
      } else if (file.isRegularFile()) {
        state += " " + file.lastModifiedTime() + " " + Files.readString(path, ISO_8859_1);
      } else {
        state += file.isDirectory() ? " folder" : " special";
      }
      entries.put(root.relativize(path).toString(), state);
    }
    return entries;
  }

  /** The entries that are not as they were in {@code before}. */
  static Set<String> changes(Map<String, String> before, Path root) throws IOException {
    Map<String, String> after = snapshot(root);
    Set<String> names = new TreeSet<>(before.keySet());
    names.addAll(after.keySet());
    names.removeIf(name -> Objects.equals(before.get(name), after.get(name)));
    return names;
  }

  /** The files at or under {@code root} that hold {@code text}. */
  static List<Path> holding(Path root, String text) throws IOException {
    List<Path> found = new ArrayList<>();
    for (Path path : walk(root)) {
      if (Files.isRegularFile(path, NOFOLLOW_LINKS)
          && Files.readString(path, ISO_8859_1).contains(text)) {
        found.add(path);
      }
    }
    return found;
  }

  private static List<Path> walk(Path root) throws IOException {
    if (!Files.exists(root, NOFOLLOW_LINKS)) {
      return List.of();
    }
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.toList();
    }
  }
}

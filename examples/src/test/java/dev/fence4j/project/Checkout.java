package dev.fence4j.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The project's own files, for the tests that hold it to its rules. */
final class Checkout {
  static final Path ROOT = Path.of("").toAbsolutePath().getParent();

  private Checkout() {}

  /** The README and each page of the manual. */
  static List<Path> pages() {
    Stream<Path> docs = list(ROOT.resolve("docs")).stream().filter(Checkout::isMarkdown);
    return Stream.concat(Stream.of(ROOT.resolve("README.md")), docs).toList();
  }

  /** The folder of each published module. */
  static List<Path> modules() {
    return list(ROOT).stream().filter(path -> name(path).startsWith("fence-")).toList();
  }

  /** The cells of each row of the table whose heading starts with this cell, heading first. */
  static List<List<String>> table(String page, String firstHeading) {
    return read(ROOT.resolve(page))
        .lines()
        .dropWhile(line -> !line.startsWith("| " + firstHeading + " |"))
        .takeWhile(line -> line.startsWith("|"))
        .filter(line -> !line.startsWith("|---"))
        .map(line -> Stream.of(line.substring(1).split("\\|", 0)).map(String::strip).toList())
        .toList();
  }

  static boolean isMarkdown(Path path) {
    return name(path).endsWith(".md");
  }

  static String name(Path path) {
    return path.getFileName().toString();
  }

  static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<Path> list(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

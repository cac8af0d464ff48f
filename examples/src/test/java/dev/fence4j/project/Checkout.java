package dev.fence4j.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;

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

  /** The text of each element that this XPath finds in the module's pom. */
  static List<String> inPom(Path module, String query) throws Exception {
    Document pom =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(module.resolve("pom.xml").toFile());
    NodeList found =
        (NodeList)
            XPathFactory.newInstance().newXPath().evaluate(query, pom, XPathConstants.NODESET);
    return IntStream.range(0, found.getLength())
        .mapToObj(i -> found.item(i).getTextContent())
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

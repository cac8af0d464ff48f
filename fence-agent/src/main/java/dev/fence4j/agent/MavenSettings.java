package dev.fence4j.agent;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of one of Maven's XML files, with its properties filled in. */
record MavenSettings(Element element, MavenProperties properties) {
  /** The file's root, as a list that is empty when there is no file. */
  static List<MavenSettings> read(Path file, MavenProperties properties) throws IOException {
    if (!Files.isRegularFile(file) || Files.size(file) == 0) {
      return List.of();
    }
    try (InputStream in = Files.newInputStream(file)) {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      DocumentBuilder parser = factory.newDocumentBuilder();
      // The default handler prints to standard error.
      parser.setErrorHandler(new DefaultHandler());
      return List.of(new MavenSettings(parser.parse(in).getDocumentElement(), properties));
    } catch (SAXParseException e) {
      throw PersonalSetup.unreadable(file, "line " + e.getLineNumber() + ": " + e.getMessage());
    } catch (SAXException | ParserConfigurationException e) {
      throw PersonalSetup.unreadable(file, e.toString());
    }
  }

  /** The elements at a path such as {@code mirrors/mirror} below any of {@code roots}. */
  static List<MavenSettings> all(List<MavenSettings> roots, String path) {
    List<MavenSettings> found = roots;
    for (String name : path.split("/", -1)) {
      found =
          found.stream()
              .flatMap(parent -> parent.children().stream())
              .filter(child -> child.element.getTagName().equals(name))
              .toList();
    }
    return found;
  }

  List<MavenSettings> children() {
    List<MavenSettings> children = new ArrayList<>();
    for (Node node = element.getFirstChild(); node != null; node = node.getNextSibling()) {
      if (node instanceof Element child) {
        children.add(new MavenSettings(child, properties));
      }
    }
    return children;
  }

  String text(String child) {
    return all(List.of(this), child).stream().findFirst().map(MavenSettings::text).orElse("");
  }

  private String text() {
    return properties.fill(element.getTextContent().strip());
  }

  /** This element as XML, with no login in any URL, and with no child that is in {@code left}. */
  String xml(Set<String> left) {
    String name = element.getTagName();
    List<MavenSettings> children = children();
    StringBuilder inside = new StringBuilder();
    if (children.isEmpty()) {
      inside.append(escaped(Secrets.removeFromUrls(text())));
    }
    children.stream()
        .filter(child -> !left.contains(child.element.getTagName()))
        .forEach(child -> inside.append(child.xml(Set.of())));
    return "<" + name + ">" + inside + "</" + name + ">";
  }

  static String escaped(String text) {
    String safe = text.replace("&", "&amp;");
    for (Map.Entry<String, String> sign : Map.of("<", "&lt;", ">", "&gt;").entrySet()) {
      safe = safe.replace(sign.getKey(), sign.getValue());
    }
    return safe;
  }
}

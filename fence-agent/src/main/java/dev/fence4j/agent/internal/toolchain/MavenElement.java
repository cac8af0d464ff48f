package dev.fence4j.agent.internal.toolchain;

import dev.fence4j.agent.internal.settings.Secrets;
import dev.fence4j.agent.internal.settings.SettingsFiles;
import dev.fence4j.shaded.guava.xml.XmlEscapers;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of one of Maven's XML files, with its properties filled in. */
record MavenElement(Element element, UnaryOperator<String> properties) {
  /** The file's root, as a list that is empty when there is no file. */
  static List<MavenElement> read(Path file, UnaryOperator<String> properties) throws IOException {
    if (!Files.isRegularFile(file) || Files.size(file) == 0) {
      return List.of();
    }
    try (InputStream in = Files.newInputStream(file)) {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      DocumentBuilder parser = factory.newDocumentBuilder();
      // The default handler prints to standard error.
      parser.setErrorHandler(new DefaultHandler());
      return List.of(new MavenElement(parser.parse(in).getDocumentElement(), properties));
    } catch (SAXParseException e) {
      throw SettingsFiles.unreadable(file, "line " + e.getLineNumber() + ": " + e.getMessage());
    } catch (SAXException | ParserConfigurationException e) {
      throw SettingsFiles.unreadable(file, e.toString());
    }
  }

  /** The elements at a path such as {@code mirrors/mirror} below any of {@code roots}. */
  static List<MavenElement> all(List<MavenElement> roots, String path) {
    List<MavenElement> found = roots;
    for (String name : path.split("/", -1)) {
      found =
          found.stream()
              .flatMap(parent -> parent.children().stream())
              .filter(child -> child.element.getTagName().equals(name))
              .toList();
    }
    return found;
  }

  List<MavenElement> children() {
    List<MavenElement> children = new ArrayList<>();
    for (Node node = element.getFirstChild(); node != null; node = node.getNextSibling()) {
      if (node instanceof Element child) {
        children.add(new MavenElement(child, properties));
      }
    }
    return children;
  }

  String text(String child) {
    return all(List.of(this), child).stream().findFirst().map(MavenElement::text).orElse("");
  }

  private String text() {
    return properties.apply(element.getTextContent().strip());
  }

  /** This element as XML, with no login in any URL, and with no child that is in {@code left}. */
  String xml(Set<String> left) {
    List<MavenElement> children = children();
    StringBuilder inside = new StringBuilder();
    if (children.isEmpty()) {
      inside.append(escaped(Secrets.removeFromUrls(text())));
    }
    children.stream()
        .filter(child -> !left.contains(child.element.getTagName()))
        .forEach(child -> inside.append(child.xml(Set.of())));
    return tag(element.getTagName(), inside.toString());
  }

  static String tag(String name, String xml) {
    return "<" + name + ">" + xml + "</" + name + ">";
  }

  static String escaped(String text) {
    return XmlEscapers.xmlContentEscaper().escape(text);
  }
}

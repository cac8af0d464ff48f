package dev.fence4j.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.fence4j.internal.util.Trees;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * The list of what Fence has made in users' folders, and which launches need each entry. After its
 * version line, each line is {@code KIND URI LAUNCH...}. Use it under the folder's lock.
 */
final class Ledger {
  private static final String FORMAT = "fence-placeholders 1";

  /** What was made. */
  enum Kind {
    FOLDER,
    FILE,
    /** A plain folder that a placeholder needed above it. */
    PARENT
  }

  record Made(Kind kind, Set<String> holders) {
    Made(Kind kind) {
      this(kind, new LinkedHashSet<>());
    }
  }

  final NavigableMap<Path, Made> entries = new TreeMap<>();
  private final Path file;

  Ledger(Path file) throws IOException {
    this.file = file;
    List<String> lines;
    try {
      lines = Files.readAllLines(file, UTF_8);
    } catch (NoSuchFileException nothingIsHeld) {
      return;
    }
    try {
      if (!lines.isEmpty() && !lines.get(0).equals(FORMAT)) {
        throw new IllegalArgumentException("it starts with " + lines.get(0));
      }
      lines.stream().skip(1).forEach(line -> parse(List.of(line.split(" ", -1))));
    } catch (RuntimeException e) {
      throw new IOException(file + " is damaged or from a later release (" + e + ")", e);
    }
  }

  private void parse(List<String> fields) {
    Made made = new Made(Kind.valueOf(fields.get(0)));
    made.holders().addAll(fields.subList(2, fields.size()));
    entries.put(Path.of(URI.create(fields.get(1))), made);
  }

  void save() throws IOException {
    Path next = file.resolveSibling(file.getFileName() + ".new");
    if (entries.isEmpty()) {
      // A host that was killed while saving may have left this file.
      Files.deleteIfExists(next);
      Files.deleteIfExists(file);
      return;
    }
    StringBuilder text = new StringBuilder(FORMAT).append('\n');
    entries.forEach(
        (path, made) -> {
          // A URI spells a path's bytes the same way in every locale.
          text.append(made.kind()).append(' ').append(path.toUri());

          made.holders().forEach(holder -> text.append(' ').append(holder));
          text.append('\n');
        });
    try {
      Files.writeString(next, text);
      Files.move(next, file, ATOMIC_MOVE);
    } catch (IOException e) {
      throw Trees.discard(next, e);
    }
  }
}

package dev.fence4j.internal.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.GitRules;
import dev.fence4j.internal.host.IgnoredMatches;
import dev.fence4j.internal.host.RealPaths;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The files that checkouts have left out of one working tree, kept in its git folder so that later
 * launches know them. A launch can write the list, so it only says where to look.
 */
final class LeftOutList {
  /** {@code git_writes.c} knows this name. */
  static final String NAME = "fence-left-out";

  private static final String FORMAT = "fence-left-out 1";
  private static final String COMMENT =
      "# Fence: a checkout removed this protected file, which stayed";

  enum Kind {
    /** The index has other content, and the skip-worktree bit. */
    SKIPPED,
    /**
     * The index has other content, and the file has the user's own edit. The bit is left off, since
     * it would break {@code stash pop}.
     */
    EDITED,
    /** The index has no entry. */
    REMOVED
  }

  final Map<Path, Kind> files = new TreeMap<>();
  private final Set<Path> listedBefore = new TreeSet<>();
  private final Path gitFolder;
  private final GitRecord record;

  /** A file that has changed since it was listed is the user's again, and is forgotten. */
  LeftOutList(Path gitFolder, GitRecord record) {
    this.gitFolder = gitFolder;
    this.record = record;
    GitRules rules = record.rules();
    List<String> lines = GitLayout.read(gitFolder.resolve(NAME)).lines().toList();
    for (String line :
        lines.indexOf(FORMAT) == 0 ? lines.subList(1, lines.size()) : List.<String>of()) {
      try {
        String[] fields = line.split(" ", 3);
        Path file = Path.of(URI.create(fields[1]));
        Path folder = file.resolveSibling("");
        if (rules.isInRoot(folder)
            && file.equals(file.normalize())
            && RealPaths.asFarAsItExists(folder).equals(folder)) {
          listedBefore.add(file);
          if (fields[2].equals(version(file))) {
            files.put(file, Kind.valueOf(fields[0]));
          }
        }
      } catch (RuntimeException damaged) {
        // The other lines still count.
      }
    }
  }

  private static String version(Path file) {
    return Files.isDirectory(file, NOFOLLOW_LINKS) || !Files.exists(file, NOFOLLOW_LINKS)
        ? "absent"
        : GitLayout.version(file);
  }

  /** The name that a file has in the index, one byte in each character. */
  static String nameIn(Path tree, Path file) {
    String uri = tree.toUri().relativize(file.toUri()).getRawPath().replaceFirst("/$", "");
    return URLDecoder.decode(uri.replace("+", "%2B"), ISO_8859_1);
  }

  String nameOf(Path file) {
    return nameIn(GitLayout.treeOf(file).orElse(gitFolder), file);
  }

  void save(SafeWrites writes) throws IOException {
    StringBuilder text = new StringBuilder(FORMAT + "\n");
    files.forEach(
        (file, kind) -> text.append("%s %s %s\n".formatted(kind, file.toUri(), version(file))));
    if (!files.isEmpty()) {
      writes.replace(gitFolder.resolve(NAME), text.toString());
    } else if (GitLayout.has(gitFolder, NAME)) {
      writes.delete(gitFolder.resolve(NAME));
    }
    ignoreRemoved(writes, GitLayout.commonFolder(gitFolder).resolve("info/exclude"));
  }

  private void ignoreRemoved(SafeWrites writes, Path exclude) throws IOException {
    if (!record.isWritable(exclude) || !RealPaths.asFarAsItExists(exclude).equals(exclude)) {
      return;
    }
    String before = writes.read(exclude);
    String text = before;
    listedBefore.addAll(files.keySet());
    for (Path file : listedBefore) {
      String pattern = IgnoredMatches.escaped(nameOf(file));
      String lines = COMMENT + "\n/" + pattern + "\n";
      text = text.replace(lines, "");
      if (files.get(file) == Kind.REMOVED) {
        text += (text.isEmpty() || text.endsWith("\n") ? "" : "\n") + lines;
      }
    }
    if (!text.equals(before)) {
      if (!Files.exists(exclude.resolveSibling(""))) {
        Files.createDirectory(exclude.resolveSibling(""));
      }
      writes.replace(exclude, text);
    }
  }
}

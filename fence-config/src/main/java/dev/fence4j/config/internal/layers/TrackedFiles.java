package dev.fence4j.config.internal.layers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.Checkout;
import dev.fence4j.internal.host.GitIndex;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lists the files of one name that git tracks in subfolders, from its index. Running git would slow
 * each launch. A child may have written the index, so the result is only a list of places to look.
 * Thread-safe.
 */
final class TrackedFiles {
  private static final int MAX_NAMES = 1_000;
  private static final int MAX_CACHED = 64;

  private record Cached(List<Object> stamp, List<String> names) {}

  private final String ending;
  private final Map<Path, Cached> cache = new ConcurrentHashMap<>();

  TrackedFiles(String name) {
    ending = "/" + name;
  }

  /** The files of the repository that holds this folder. Empty if there is none. */
  List<Path> filesOfRepositoryAt(Path folder) {
    List<Path> files = new ArrayList<>();
    try {
      for (Path tree = folder; tree != null; tree = tree.getParent()) {
        if (Files.exists(tree.resolve(".git"))) {
          // In a linked worktree or a submodule, .git is a file that names the git folder.
          String named = Checkout.read(tree.resolve(".git")).replaceFirst("^gitdir:", "").strip();
          addFiles(tree, tree.resolve(named.isEmpty() ? ".git" : named), files);
          break;
        }
      }
    } catch (IOException | DirectoryIteratorException | InvalidPathException unreadable) {
      // git itself reports a broken repository.
    }
    return files;
  }

  private void addFiles(Path tree, Path folder, List<Path> files) throws IOException {
    // Opening a pipe in its place would never return.
    if (!Files.isDirectory(folder)) {
      return;
    }
    long room = GitIndex.MAX_BYTES;
    // With core.splitIndex, most entries are in a second file.
    try (DirectoryStream<Path> indexes = Files.newDirectoryStream(folder, GitIndex::isIndex)) {
      for (Path index : indexes) {
        BasicFileAttributes file =
            Files.readAttributes(index, BasicFileAttributes.class, NOFOLLOW_LINKS);
        room -= file.size();
        if (!file.isRegularFile() || room < 0 || files.size() >= MAX_NAMES) {
          continue;
        }
        for (String name : cachedNames(index, file)) {
          try {
            files.add(tree.resolve(name));
          } catch (InvalidPathException beyondThisLocale) {
            // No rule could name it.
          }
        }
      }
    }
  }

  private List<String> cachedNames(Path index, BasicFileAttributes file) throws IOException {
    List<Object> stamp = Arrays.asList(file.fileKey(), file.lastModifiedTime(), file.size());
    Cached known = cache.get(index);
    if (known == null || !known.stamp().equals(stamp)) {
      known = new Cached(stamp, names(index));
      if (cache.size() >= MAX_CACHED) {
        cache.clear();
      }
      cache.put(index, known);
    }
    return known.names();
  }

  private List<String> names(Path index) throws IOException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(index)) {
      bytes = in.readNBytes(GitIndex.MAX_BYTES);
    }
    return GitIndex.parse(bytes, GitIndex.SHA1_BYTES)
        .or(() -> GitIndex.parse(bytes, GitIndex.SHA256_BYTES))
        .stream()
        .flatMap(parsed -> parsed.entries().stream())
        .filter(entry -> entry.name.endsWith(ending))
        .limit(MAX_NAMES)
        .map(entry -> new String(entry.name.getBytes(ISO_8859_1), UTF_8))
        .toList();
  }
}

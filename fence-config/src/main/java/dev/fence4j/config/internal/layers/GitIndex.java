package dev.fence4j.config.internal.layers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.internal.host.Checkout;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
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
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lists the files of one name that git tracks in subfolders, from its index (gitformat-index(5)).
 * Running git would slow each launch. A child may have written the index, so the result is only a
 * list of places to look. Thread-safe.
 */
final class GitIndex {
  private static final int SIGNATURE = 0x44495243;
  private static final int STAT_BYTES = 40;
  private static final int SHA1_BYTES = 20;
  private static final int SHA256_BYTES = 32;
  private static final int EXTENDED = 0x4000;
  private static final int NAME_LENGTH = 0xFFF;

  private static final long LARGEST = 128 << 20;
  private static final int MAX_NAMES = 1_000;
  private static final int MAX_CACHED = 64;

  private record Cached(List<Object> stamp, List<String> names) {}

  private final byte[] ending;
  private final Map<Path, Cached> cache = new ConcurrentHashMap<>();

  GitIndex(String name) {
    ending = ("/" + name).getBytes(UTF_8);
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
    long room = LARGEST;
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

  private static boolean isIndex(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.equals("index") || name.startsWith("sharedindex.");
  }

  private List<String> cachedNames(Path index, BasicFileAttributes file) {
    List<Object> stamp = Arrays.asList(file.fileKey(), file.lastModifiedTime(), file.size());
    Cached known = cache.get(index);
    if (known == null || !known.stamp().equals(stamp)) {
      // The index does not say which hash it uses. With the wrong size, its entries do not parse.
      Optional<List<String>> names = names(index, SHA1_BYTES).or(() -> names(index, SHA256_BYTES));
      known = new Cached(stamp, names.orElse(List.of()));
      if (cache.size() >= MAX_CACHED) {
        cache.clear();
      }
      cache.put(index, known);
    }
    return known.names();
  }

  private Optional<List<String>> names(Path index, int hashBytes) {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(index), 1 << 16))) {
      return in.readInt() == SIGNATURE ? entries(in, hashBytes) : Optional.empty();
    } catch (IOException cutShort) {
      return Optional.empty();
    }
  }

  private Optional<List<String>> entries(DataInputStream in, int hashBytes) throws IOException {
    boolean compressed = in.readInt() == 4;
    List<String> names = new ArrayList<>();
    byte[] name = new byte[NAME_LENGTH];
    int length = 0;
    for (int left = in.readInt(); left > 0 && names.size() < MAX_NAMES; left--) {
      in.skipNBytes(STAT_BYTES + hashBytes);
      int flags = in.readUnsignedShort();
      int extra = (flags & EXTENDED) == 0 ? 0 : 2;
      in.skipNBytes(extra);
      // Version 4 says how much of the previous name to drop, and has no padding.
      int kept = compressed ? length - varint(in) : 0;
      length = flags & NAME_LENGTH;
      if (kept < 0 || kept > length) {
        return Optional.empty();
      }
      in.readFully(name, kept, length - kept);
      if (in.readByte() != 0) {
        return Optional.empty();
      }
      if (!compressed) {
        in.skipNBytes(7 - (STAT_BYTES + hashBytes + 2 + extra + length) % 8);
      }
      int start = length - ending.length;
      if (start > 0 && Arrays.equals(name, start, length, ending, 0, ending.length)) {
        names.add(new String(name, 0, length, UTF_8));
      }
    }
    return Optional.of(names);
  }

  /** Reads at most two bytes, which is enough for the length of any name. */
  private static int varint(DataInputStream in) throws IOException {
    int first = in.readUnsignedByte();
    return first < 0x80 ? first : (((first & 0x7F) + 1) << 7) + in.readUnsignedByte();
  }
}

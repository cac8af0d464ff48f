package dev.fence4j.internal.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves paths a name at a time. Unlike {@link Path#toRealPath} it reports the links on the way
 * and copes with a path that is not there. It remembers what it saw, so use one per launch.
 */
public final class RealPaths {
  /** The limit that Linux applies. */
  private static final int MAX_LINKS = 40;

  /** What a path led to. */
  public enum Found {
    FOLDER,
    /** Anything else that exists. */
    FILE,
    /** Nothing, or a placeholder folder, which may go at any moment. */
    MISSING,
    /** A placeholder file. It counts as missing too. */
    BLANK,
    /** A file is where the path needs a folder. The real path is that file. */
    BLOCKED,
    /** A folder on the way may not be searched. The real path is that folder. */
    UNSEARCHABLE,
    /** A symlink. As a result it means that the links never end, and the real path is the last. */
    LINK
  }

  /**
   * A real path, what is there, and each link that was followed, with its text.
   *
   * @param ifReplaced what the real path would be if one of those links, or a file on the way, were
   *     a folder or a plain file
   */
  public record Resolved(Path real, Found found, Map<Path, Path> links, List<Path> ifReplaced) {
    public boolean exists() {
      return found == Found.FOLDER || found == Found.FILE;
    }
  }

  private final Map<Path, Found> seen = new HashMap<>();

  /** Resolves an absolute path. */
  public Resolved resolve(Path path) throws FenceException {
    try {
      Resolved resolved = walk(path);
      FileNames.check(resolved.real());
      for (Map.Entry<Path, Path> link : resolved.links().entrySet()) {
        FileNames.check(link.getKey());
      }
      return resolved;
    } catch (FenceException e) {
      throw e;
    } catch (IOException e) {
      throw new FenceException(
          FenceException.BAD_PATH,
          "Cannot look up " + Text.quoted(path) + ": " + Text.printable(e.toString()),
          "Correct the path, or remove its rule.",
          e);
    }
  }

  /**
   * Learns from one listing which of these ASCII-named entries of a folder are absent. Asking for
   * each would cost an exception, and most people have few of the credential stores.
   */
  void noteAbsent(Path folder, Collection<Path> entries) {
    String[] listing = folder.toFile().list();
    if (listing != null) {
      // The file system may ignore case, so any spelling counts as present.
      Set<String> names = new HashSet<>();
      for (String name : listing) {
        names.add(name.toLowerCase(Locale.ROOT));
      }
      for (Path entry : entries) {
        if (!names.contains(String.valueOf(entry.getFileName()).toLowerCase(Locale.ROOT))) {
          seen.put(entry, Found.MISSING);
        }
      }
    }
  }

  private Resolved walk(Path path) throws IOException {
    Map<Path, Path> links = new LinkedHashMap<>();
    List<Path> ifReplaced = new ArrayList<>();
    Deque<Path> names = new ArrayDeque<>();
    Path root = path.getRoot();
    // Only real paths are ever looked up, so a parent that is known as a folder needs no walk.
    Path parent = Objects.requireNonNullElse(path.getParent(), root);
    boolean knownParent = seen.get(parent) == Found.FOLDER && !path.equals(root);
    Path current = knownParent ? parent : root;
    (knownParent ? path.getFileName() : path).forEach(names::add);
    Found entry = Found.FOLDER;
    int followed = 0;
    while (!names.isEmpty()) {
      if (entry == Found.FILE || entry == Found.BLANK) {
        addWithRest(current, names, ifReplaced);
        return new Resolved(current, Found.BLOCKED, links, ifReplaced);
      }
      Path name = names.removeFirst();
      Path next = step(current, name);
      entry = entry == Found.MISSING && next.startsWith(current) ? Found.MISSING : lookUp(next);
      if (entry == Found.UNSEARCHABLE) {
        return new Resolved(current, Found.UNSEARCHABLE, links, ifReplaced);
      }
      if (entry != Found.LINK) {
        current = next;
        continue;
      }
      Path target = Files.readSymbolicLink(next);
      links.put(next, target);
      addWithRest(next, names, ifReplaced);
      if (++followed > MAX_LINKS) {
        return new Resolved(next, Found.LINK, links, ifReplaced);
      }
      for (int i = target.getNameCount() - 1; i >= 0; i--) {
        names.addFirst(target.getName(i));
      }
      current = target.isAbsolute() ? root : current;
      entry = Found.FOLDER;
    }
    return new Resolved(current, entry, links, ifReplaced);
  }

  private static void addWithRest(Path start, Collection<Path> names, List<Path> paths) {
    Path path = start;
    for (Path name : names) {
      path = step(path, name);
    }
    if (path.startsWith(start)) {
      paths.add(path);
    }
  }

  private static Path step(Path folder, Path name) {
    String text = name.toString();
    // A link's text is used as the kernel stores it, so its names can end in slashes.
    String bare = text.indexOf('/') < 0 ? text : text.substring(0, text.indexOf('/'));
    Path parent = folder.getParent();
    return switch (bare) {
      case "", "." -> folder;
      case ".." -> parent == null ? folder : parent;
      default -> bare.equals(text) ? folder.resolve(name) : folder.resolve(bare);
    };
  }

  private Found lookUp(Path path) throws IOException {
    Found entry = seen.get(path);
    if (entry == null) {
      entry = read(path);
      seen.put(path, entry);
    }
    return entry;
  }

  private static Found read(Path path) throws IOException {
    try {
      BasicFileAttributes file =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (PlaceholderMark.isOn(path, file)) {
        return file.isDirectory() ? Found.MISSING : Found.BLANK;
      }
      return file.isSymbolicLink() ? Found.LINK : file.isDirectory() ? Found.FOLDER : Found.FILE;
    } catch (NoSuchFileException e) {
      return Found.MISSING;
    } catch (AccessDeniedException e) {
      return Found.UNSEARCHABLE;
    }
  }

  /** The path and each folder above it, the nearest first. Empty for null, the root's parent. */
  public static Stream<Path> upFrom(@Nullable Path path) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent);
  }

  /** Those of these real paths that lie in no other, in their order. */
  public static List<Path> outermost(Collection<Path> paths) {
    Set<Path> all = new LinkedHashSet<>(paths);
    return all.stream().filter(path -> upFrom(path.getParent()).noneMatch(all::contains)).toList();
  }

  /** The real path of the part that exists, followed by the rest as it is spelt. */
  public static Path asFarAsItExists(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    for (Path at = absolute; at != null; at = at.getParent()) {
      try {
        return at.toRealPath().resolve(at.relativize(absolute));
      } catch (IOException absent) {
        // Its parent may exist.
      }
    }
    return absolute;
  }
}

package dev.fence4j.config.internal.layers;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Looks for project files beneath some folders, nearest first, and stops early. Thread-safe. */
final class NearestFiles {
  /** No further folder is listed after this many entries. */
  static final int ENTRIES = 1_000;

  private static final int MAX_CACHED = 20 * ENTRIES;

  /**
   * A folder is cached only after this long. A second change in the same clock tick would leave its
   * time unchanged.
   */
  private static final Duration COARSEST_TICK = Duration.ofSeconds(2);

  private static final Set<Path> SKIPPED = Set.of(Path.of(".git"), Path.of("node_modules"));
  private static final Path NAME = Path.of(ProjectSearch.FILE_NAME);

  private record Listing(FileTime changed, int entries, List<Path> folders, boolean hasFile) {}

  private final Map<Path, Listing> cache = new ConcurrentHashMap<>();
  private final AtomicInteger cached = new AtomicInteger();

  List<Path> beneath(List<Path> roots) {
    List<Path> files = new ArrayList<>();
    Deque<Path> folders = new ArrayDeque<>(roots);
    // A grant may be a pipe, and opening one would never return.
    folders.removeIf(root -> !Files.isDirectory(root));
    for (int seen = 0; seen < ENTRIES && !folders.isEmpty(); ) {
      Path folder = folders.remove();
      try {
        Listing listing = listing(folder);
        seen += listing.entries();
        folders.addAll(listing.folders());
        if (listing.hasFile()) {
          files.add(folder.resolve(NAME));
        }
      } catch (IOException | DirectoryIteratorException goneOrLocked) {
        // The other folders may still hold some.
      }
    }
    return files;
  }

  private Listing listing(Path folder) throws IOException {
    FileTime changed = (FileTime) Files.getAttribute(folder, "unix:ctime", NOFOLLOW_LINKS);
    Listing known = cache.get(folder);
    if (known != null && known.changed().equals(changed)) {
      return known;
    }
    boolean settled = changed.toInstant().plus(COARSEST_TICK).isBefore(Instant.now());
    Listing listing = list(folder, changed);
    if (settled) {
      if (cached.addAndGet(1 + listing.folders().size()) > MAX_CACHED) {
        cached.set(0);
        cache.clear();
      }
      cache.put(folder, listing);
    }
    return listing;
  }

  private static Listing list(Path folder, FileTime changed) throws IOException {
    List<Path> folders = new ArrayList<>();
    boolean hasFile = false;
    int count = 0;
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        if (entry.endsWith(NAME)) {
          hasFile = true;
        } else if (!SKIPPED.contains(entry.getFileName())
            && Files.isDirectory(entry, NOFOLLOW_LINKS)) {
          folders.add(entry);
        }
        if (++count == ENTRIES) {
          break;
        }
      }
    }
    return new Listing(changed, count, folders, hasFile);
  }
}

package dev.fence4j.internal.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Lists a folder's subfolders and symlinks, and again only if it has changed. Thread-safe. */
public final class FolderListings {
  /** A timestamp can be this coarse, so a change just after a listing might not alter it. */
  private static final long TIME_STEP_MILLIS = 2_000;

  /** A folder's entries. {@code notable} are those of any type whose names were asked for. */
  public record Listing(Object version, List<Path> links, List<Path> folders, List<Path> notable) {}

  private final Map<Path, Listing> listings = new ConcurrentHashMap<>();
  private final int capacity;
  private final Set<String> notable;

  /** Keeps up to {@code capacity} listings. The {@code notable} names are in lower case. */
  public FolderListings(int capacity, Set<String> notable) {
    this.capacity = capacity;
    this.notable = notable;
  }

  public Listing of(Path folder) throws IOException {
    // Uses ctime, because a program can set the modification time back.
    Map<String, Object> version =
        Files.readAttributes(folder, "unix:ctime,fileKey", NOFOLLOW_LINKS);
    Listing known = listings.get(folder);
    if (known != null && known.version().equals(version)) {
      return known;
    }
    long now = System.currentTimeMillis();
    Listing listing = new Listing(version, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        add(entry, listing);
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    if (listings.size() > capacity) {
      listings.clear();
    }
    if (isSettled(version, now)) {
      listings.put(folder, listing);
    }
    return listing;
  }

  /** Whether any change after {@code listedAt} is sure to alter the folder's version. */
  static boolean isSettled(Map<String, Object> version, long listedAt) {
    return version.get("ctime") instanceof FileTime changed
        && changed.toMillis() < listedAt - TIME_STEP_MILLIS;
  }

  private void add(Path entry, Listing listing) throws IOException {
    if (notable.contains(String.valueOf(entry.getFileName()).toLowerCase(Locale.ROOT))) {
      listing.notable().add(entry);
    }
    try {
      BasicFileAttributes file =
          Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (file.isSymbolicLink()) {
        listing.links().add(entry);
      } else if (file.isDirectory()) {
        listing.folders().add(entry);
      }
    } catch (NoSuchFileException justRemoved) {
      // The other entries still count.
    }
  }
}

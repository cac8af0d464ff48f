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
import java.util.function.Predicate;

/** Lists a folder's subfolders and symlinks, and again only if it has changed. Thread-safe. */
public final class FolderListings {
  /** A timestamp can be this coarse, so a change just after a listing might not alter it. */
  private static final long TIME_STEP_MILLIS = 2_000;

  /** In these, a folder with two hard links has no subfolder. Others may count in any way. */
  private static final Set<String> COUNTING_SYSTEMS =
      Set.of("ext2", "ext3", "ext4", "xfs", "tmpfs", "overlay");

  /** A folder's entries. {@code notable} are those of any type whose names were asked for. */
  public record Listing(
      Object version, List<Path> links, List<Path> folders, List<Path> notable, int size) {}

  private final Map<Path, Listing> listings = new ConcurrentHashMap<>();
  private final int capacity;
  private final Predicate<String> notable;
  private final boolean findsLinks;
  private final Map<Object, Boolean> countsSubfolders = new ConcurrentHashMap<>();

  /** Keeps up to {@code capacity} listings. The {@code notable} names are in lower case. */
  public FolderListings(int capacity, Set<String> notable) {
    this(capacity, name -> notable.contains(name.toLowerCase(Locale.ROOT)), true);
  }

  private FolderListings(int capacity, Predicate<String> notable, boolean findsLinks) {
    this.capacity = capacity;
    this.notable = notable;
    this.findsLinks = findsLinks;
  }

  /** Listings that may lack their links, and so need no call for each file of most folders. */
  static FolderListings withoutLinks(int capacity, Predicate<String> notable) {
    return new FolderListings(capacity, notable, false);
  }

  public Listing of(Path folder) throws IOException {
    // Uses ctime, because a program can set the modification time back.
    Map<String, Object> version =
        Files.readAttributes(
            folder, findsLinks ? "unix:ctime,fileKey" : "unix:ctime,dev,ino,nlink", NOFOLLOW_LINKS);
    Listing known = listings.get(folder);
    if (known != null && known.version().equals(version)) {
      return known;
    }
    long now = System.currentTimeMillis();
    Listing listing =
        new Listing(version, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), 0);
    boolean needsTypes = findsLinks || mayHaveSubfolders(folder, version);
    int size = 0;
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        size++;
        if (notable.test(String.valueOf(entry.getFileName()))) {
          listing.notable().add(entry);
        }
        if (needsTypes) {
          addByType(entry, listing);
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    listing = new Listing(version, listing.links(), listing.folders(), listing.notable(), size);
    if (listings.size() > capacity) {
      listings.clear();
    }
    if (version.get("ctime") instanceof FileTime changed
        && changed.toMillis() < now - TIME_STEP_MILLIS) {
      listings.put(folder, listing);
    }
    return listing;
  }

  private boolean mayHaveSubfolders(Path folder, Map<String, Object> status) {
    return !Integer.valueOf(2).equals(status.get("nlink"))
        || !countsSubfolders.computeIfAbsent(
            status.getOrDefault("dev", folder), device -> isOnCountingSystem(folder));
  }

  private static boolean isOnCountingSystem(Path folder) {
    try {
      return COUNTING_SYSTEMS.contains(Files.getFileStore(folder).type());
    } catch (IOException unknown) {
      return false;
    }
  }

  private static void addByType(Path entry, Listing listing) throws IOException {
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

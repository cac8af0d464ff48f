package dev.fence4j.internal.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds a folder's subfolders and its names that contain some texts, and again only if it has
 * changed. The JDK takes a call to learn an entry's type, so this asks as seldom as it can.
 * Thread-safe.
 */
public final class NameListings {
  private static final int MAX_FOLDERS = 200_000;

  /** In these, a folder has two hard links and one for each subfolder, or else just one. */
  private static final Set<String> COUNTING_SYSTEMS =
      Set.of("ext2", "ext3", "ext4", "xfs", "tmpfs", "overlay");

  private static final int UNKNOWN = Integer.MAX_VALUE;

  /** {@code size} counts all the folder's entries. */
  public record Listing(Object version, List<Path> folders, List<Path> notable, int size) {}

  private final List<String> texts;
  private final Map<Path, Listing> listings = new ConcurrentHashMap<>();
  private final Map<Object, Boolean> countsByDevice = new ConcurrentHashMap<>();

  public NameListings(Set<String> texts) {
    this.texts = List.copyOf(texts);
  }

  public Listing of(Path folder) throws IOException {
    Map<String, Object> version = versionOf(folder);
    Listing known = listings.get(folder);
    if (known != null && known.version().equals(version)) {
      return known;
    }
    long now = System.currentTimeMillis();
    int subfolders = subfoldersOf(folder, version);
    Optional<Listing> leaf = subfolders == 0 ? listNames(folder, version) : Optional.empty();
    Listing listing = leaf.isPresent() ? leaf.get() : list(folder, version, subfolders);
    // A new subfolder may have been counted in place of an old one.
    if (subfolders != 0 && subfolders != UNKNOWN && !versionOf(folder).equals(version)) {
      return list(folder, version, UNKNOWN);
    }
    if (listings.size() > MAX_FOLDERS) {
      listings.clear();
    }
    if (FolderListings.isSettled(version, now)) {
      listings.put(folder, listing);
    }
    return listing;
  }

  private static Map<String, Object> versionOf(Path folder) throws IOException {
    return Files.readAttributes(folder, "unix:ctime,dev,ino,nlink", NOFOLLOW_LINKS);
  }

  private int subfoldersOf(Path folder, Map<String, Object> version) {
    return version.get("nlink") instanceof Integer links
            && links >= 2
            && countsByDevice.computeIfAbsent(
                version.getOrDefault("dev", folder), device -> isOnCountingSystem(folder))
        ? links - 2
        : UNKNOWN;
  }

  private static boolean isOnCountingSystem(Path folder) {
    try {
      return COUNTING_SYSTEMS.contains(Files.getFileStore(folder).type());
    } catch (IOException unknown) {
      return false;
    }
  }

  /** The quicker way. Empty if it fails, or if the JVM may have misread a name. */
  private Optional<Listing> listNames(Path folder, Object version) {
    String[] names = isMisread(folder.toString()) ? null : folder.toFile().list();
    if (names == null) {
      return Optional.empty();
    }
    List<Path> notable = new ArrayList<>();
    for (String name : names) {
      if (isNotable(name)) {
        if (isMisread(name)) {
          return Optional.empty();
        }
        notable.add(folder.resolve(name));
      }
    }
    return Optional.of(new Listing(version, List.of(), notable, names.length));
  }

  private static boolean isMisread(String name) {
    return name.indexOf('\uFFFD') >= 0 || name.indexOf('?') >= 0;
  }

  private Listing list(Path folder, Object version, int subfolders) throws IOException {
    List<Path> folders = new ArrayList<>();
    List<Path> notable = new ArrayList<>();
    int size = 0;
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        Path name = entry.getName(entry.getNameCount() - 1);
        size++;
        if (isNotable(name.toString())) {
          notable.add(entry);
        }
        if (folders.size() < subfolders && isFolder(entries, entry, name)) {
          folders.add(entry);
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    return new Listing(version, folders, notable, size);
  }

  private boolean isNotable(String name) {
    for (int i = 0; i < texts.size(); i++) {
      if (name.contains(texts.get(i))) {
        return true;
      }
    }
    return false;
  }

  /** Asking the open folder saves the kernel a walk down the whole path. */
  private static boolean isFolder(DirectoryStream<Path> parent, Path entry, Path name)
      throws IOException {
    try {
      BasicFileAttributes file =
          parent instanceof SecureDirectoryStream<Path> open
              ? open.getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                  .readAttributes()
              : Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
      return file.isDirectory();
    } catch (NoSuchFileException justRemoved) {
      return false;
    }
  }
}

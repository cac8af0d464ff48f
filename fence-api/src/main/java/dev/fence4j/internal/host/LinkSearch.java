package dev.fence4j.internal.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Finds the symlinks in a folder, and lists it again only if it has changed. Thread-safe. */
public final class LinkSearch {
  private static final int MAX_FOUND = 20_000;

  /** A timestamp can be this coarse, so a change just after a listing might not alter it. */
  private static final long TIME_STEP_MILLIS = 2_000;

  private record Listing(Object version, List<Path> links, List<Path> folders) {}

  private final Map<Path, Listing> listings = new ConcurrentHashMap<>();

  /** The links down to {@code depth} levels, skipping the given names and following no link. */
  public List<Path> in(Path folder, int depth, Set<String> passedOver) throws FenceException {
    List<Path> links = new ArrayList<>();
    List<Path> level = List.of(folder);
    for (int left = depth; left > 0 && !level.isEmpty(); left--) {
      if (links.size() + level.size() > MAX_FOUND) {
        throw refusal(folder, "it holds more than " + MAX_FOUND + " folders and links");
      }
      List<Path> below = new ArrayList<>();
      for (Path each : level) {
        try {
          Listing listing = listing(each);
          links.addAll(listing.links());
          below.addAll(listing.folders());
        } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException unusable) {
          // If we cannot list the folder, the user's tools cannot follow a link in it either.
        } catch (IOException | DirectoryIteratorException e) {
          throw refusal(each, Text.printable(e.toString()));
        }
      }
      below.removeIf(entry -> passedOver.contains(String.valueOf(entry.getFileName())));
      level = below;
    }
    links.removeIf(entry -> passedOver.contains(String.valueOf(entry.getFileName())));
    return links;
  }

  private Listing listing(Path folder) throws IOException {
    // Uses ctime, because a program can set the modification time back.
    Map<String, Object> version =
        Files.readAttributes(folder, "unix:ctime,fileKey", NOFOLLOW_LINKS);
    Listing known = listings.get(folder);
    if (known != null && known.version().equals(version)) {
      return known;
    }
    long now = System.currentTimeMillis();
    Listing listing = new Listing(version, new ArrayList<>(), new ArrayList<>());
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        add(entry, listing);
      }
    }
    if (listings.size() > MAX_FOUND) {
      listings.clear();
    }
    if (version.get("ctime") instanceof FileTime changed
        && changed.toMillis() < now - TIME_STEP_MILLIS) {
      listings.put(folder, listing);
    }
    return listing;
  }

  private static void add(Path entry, Listing listing) throws IOException {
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

  private static FenceException refusal(Path folder, String why) {
    return new FenceException(
        FenceException.BAD_PATH,
        "Cannot search %s for symlinks, whose targets it must deny too: %s."
            .formatted(Text.quoted(folder), why),
        "Fix that folder, or move the bulk of it elsewhere.");
  }
}

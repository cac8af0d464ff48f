package dev.fence4j.internal.host;

import dev.fence4j.FenceException;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Finds the symlinks in a folder, and lists it again only if it has changed. Thread-safe. */
public final class LinkSearch {
  private static final int MAX_FOUND = 20_000;

  private final FolderListings listings = new FolderListings(MAX_FOUND, Set.of());

  /** A folder's own subfolders. Empty if it cannot be listed. */
  public List<Path> foldersIn(Path folder) {
    try {
      return listings.of(folder).folders();
    } catch (IOException unusable) {
      return List.of();
    }
  }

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
          FolderListings.Listing listing = listings.of(each);
          links.addAll(listing.links());
          below.addAll(listing.folders());
        } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException unusable) {
          // If we cannot list the folder, the user's tools cannot follow a link in it either.
        } catch (IOException e) {
          throw refusal(each, Text.printable(e.toString()));
        }
      }
      below.removeIf(entry -> passedOver.contains(String.valueOf(entry.getFileName())));
      level = below;
    }
    links.removeIf(entry -> passedOver.contains(String.valueOf(entry.getFileName())));
    return links;
  }

  private static FenceException refusal(Path folder, String why) {
    return new FenceException(
        FenceException.BAD_PATH,
        "Cannot search %s for symlinks, whose targets it must deny too: %s."
            .formatted(Text.quoted(folder), why),
        "Fix that folder, or move the bulk of it elsewhere.");
  }
}

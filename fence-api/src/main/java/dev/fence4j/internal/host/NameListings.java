package dev.fence4j.internal.host;

import dev.fence4j.internal.util.Recent;
import java.util.Set;

/** What a sandbox remembers between its searches for the matches of patterns. Thread-safe. */
public final class NameListings {
  private static final int MAX_SEARCHES = 4;
  private static final int MAX_FOLDERS = 200_000;

  private final Recent<Set<String>, FolderListings> searches = new Recent<>(MAX_SEARCHES);

  /** Listings in which each name that contains one of the texts is notable. */
  public FolderListings containing(Set<String> texts) {
    return searches.get(
        texts,
        () ->
            FolderListings.withoutLinks(
                MAX_FOLDERS,
                name -> {
                  for (String text : texts) {
                    if (name.contains(text)) {
                      return true;
                    }
                  }
                  return false;
                }));
  }
}

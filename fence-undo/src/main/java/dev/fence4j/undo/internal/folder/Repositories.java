package dev.fence4j.undo.internal.folder;

import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.tree.Entry;
import java.io.IOException;
import java.util.Set;

/**
 * Tells when a git folder has been used since a launch. A later commit, stash or index may rest on
 * the objects that the launch added, and removing those would corrupt the repository.
 */
final class Repositories {
  /** The folders in a git folder whose files are named for their content, and harm nothing. */
  static final Set<String> OBJECT_FOLDERS = Set.of("objects", "lfs");

  private Repositories() {}

  static boolean isUsedSince(Contents contents, Versions folder) throws IOException {
    return Entry.isFolder(folder.now())
        && contents.entries(folder.after()).stream()
                .filter(entry -> entry.name().equals("HEAD") || entry.name().equals("objects"))
                .count()
            == 2
        && holdsNewWork(contents, folder);
  }

  /** Whether this entry of a git folder is {@code packed-refs}, and has been written since. */
  static boolean isRepacked(Contents contents, Versions entry) throws IOException {
    return entry.name().toString().equals("packed-refs") && holdsNewWork(contents, entry);
  }

  /** A file that is as it was before the launch does not count: an earlier restore put it there. */
  private static boolean holdsNewWork(Contents contents, Versions entry) throws IOException {
    Entry now = entry.now();
    if (now == null || Entry.same(now, entry.after())) {
      return false;
    }
    if (!Entry.isFolder(now)) {
      return !Entry.alike(now, entry.after()) && !Entry.alike(now, entry.before());
    }
    for (Versions child : entry.children(contents)) {
      if (holdsNewWork(contents, child)) {
        return true;
      }
    }
    return false;
  }
}

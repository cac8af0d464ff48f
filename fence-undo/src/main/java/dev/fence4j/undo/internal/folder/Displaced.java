package dev.fence4j.undo.internal.folder;

import dev.fence4j.FenceException;
import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Stat;
import dev.fence4j.undo.internal.tree.Type;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * The entries that a checkpoint skipped, and that have left their paths. Under another name one
 * looks new, but removing it would leave the folder without it.
 */
final class Displaced {
  private final Map<Long, Stat> byInode = new HashMap<>();

  Displaced(Contents contents, Versions root) throws IOException {
    collect(contents, root);
  }

  private void collect(Contents contents, Versions it) throws IOException {
    Entry before = it.before();
    Entry now = it.now();
    if (before == null || before.skipped() == 0) {
      return;
    }
    if (Entry.isFolder(before)) {
      try {
        for (Versions child : it.children(contents)) {
          collect(contents, child);
        }
      } catch (FenceException damaged) {
        // The restore names this folder when it gets there, and still puts the others back.
      }
    } else if (before.type() != Type.SPECIAL
        && (now == null || now.stat().inode() != before.stat().inode())) {
      byInode.put(before.stat().inode(), before.stat());
    }
  }

  /** Whether one of them seems to be at this new path. A saved path must always come back. */
  boolean isAt(Versions it) {
    Entry now = it.now();
    if (now == null || !now.type().isKept() || it.before() != null) {
      return false;
    }
    Stat old = byInode.get(now.stat().inode());
    // The number alone says too little, since a new entry may get that of a removed one.
    return old != null
        && (old.hasSameAccess(now.stat()) || old.modified() == now.stat().modified());
  }
}

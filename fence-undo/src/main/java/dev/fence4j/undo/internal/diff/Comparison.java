package dev.fence4j.undo.internal.diff;

import static dev.fence4j.undo.internal.tree.Entry.isFolder;

import dev.fence4j.undo.internal.store.Contents;
import dev.fence4j.undo.internal.tree.Entry;
import dev.fence4j.undo.internal.tree.Hash;
import dev.fence4j.undo.internal.tree.Names;
import dev.fence4j.undo.internal.tree.Selection;
import dev.fence4j.undo.internal.tree.Type;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Finds the differences between two checkpoints, and reads only the folders that hold some. */
public record Comparison(
    Contents contents, @Nullable Entry before, @Nullable Entry after, Selection selection) {
  /** Candidates are held in memory. Past this many, a rename shows as a removal and an addition. */
  private static final int MAX_RENAMES = 100_000;

  /** Takes differences in the order of their paths. */
  public interface Visitor {
    void visit(Difference difference) throws IOException;
  }

  /** Whether anything at or beneath two entries differs, other than a folder's time. */
  public static boolean differ(Contents contents, @Nullable Entry before, @Nullable Entry after)
      throws IOException {
    AtomicBoolean found = new AtomicBoolean();
    new Comparison(contents, before, after, Selection.ALL).walk(each -> found.set(true));
    return found.get();
  }

  /** A file that has left one path, and whose content has appeared at another, is one rename. */
  public void visit(Visitor visitor) throws IOException {
    Map<String, Difference> sources = renameSources();
    Set<String> moved = new HashSet<>();
    sources.values().forEach(source -> moved.add(source.path()));
    walk(
        each -> {
          Difference source = sources.get(each.path());
          if (source != null) {
            visitor.visit(
                new Difference(source.path(), each.path(), source.before(), each.after()));
          } else if (!moved.contains(each.path())) {
            visitor.visit(each);
          }
        });
  }

  /** For each new path of a rename, the removal that it stands for. */
  private Map<String, Difference> renameSources() throws IOException {
    Map<Hash, Queue<Difference>> removed = new HashMap<>();
    AtomicInteger count = new AtomicInteger();
    walk(
        each -> {
          Entry file = each.after() == null ? each.before() : null;
          if (file != null && canBeRenamed(each, file) && count.incrementAndGet() <= MAX_RENAMES) {
            removed.computeIfAbsent(file.content(), content -> new ArrayDeque<>(1)).add(each);
          }
        });
    Map<String, Difference> sources = new HashMap<>();
    if (!removed.isEmpty()) {
      walk(
          each -> {
            Entry file = each.before() == null ? each.after() : null;
            Queue<Difference> same =
                file != null && canBeRenamed(each, file) ? removed.get(file.content()) : null;
            if (same != null && !same.isEmpty()) {
              sources.put(each.path(), same.remove());
            }
          });
    }
    return sources;
  }

  /** Empty files all match, and so do many of git's own, so a match there means nothing. */
  private static boolean canBeRenamed(Difference difference, Entry entry) {
    return entry.type() == Type.FILE
        && entry.stat().size() > 0
        && !GitNames.isInGitFolder(difference.path());
  }

  private void walk(Visitor visitor) throws IOException {
    walk("", before, after, visitor);
  }

  private void walk(String path, @Nullable Entry old, @Nullable Entry young, Visitor visitor)
      throws IOException {
    if (Entry.same(old, young) || !selection.reaches(path)) {
      return;
    }
    // A folder's time moves with every name in it, so it is not a change of its own.
    if (selection.covers(path) && !(isFolder(old) && Entry.alike(old, young))) {
      visitor.visit(new Difference(path, path, old, young));
    }
    if (isUnknown(old) || isUnknown(young)) {
      return;
    }
    List<Entry> olds = contents.entries(old);
    List<Entry> youngs = contents.entries(young);
    int firstOld = isPartial(olds) ? 1 : 0;
    int firstYoung = isPartial(youngs) ? 1 : 0;
    if (firstOld != firstYoung && selection.covers(path) && Entry.alike(old, young)) {
      visitor.visit(
          new Difference(
              path,
              path,
              firstOld > 0 ? olds.get(0) : old,
              firstYoung > 0 ? youngs.get(0) : young));
    }
    for (int i = firstOld, j = firstYoung; i < olds.size() || j < youngs.size(); ) {
      int order =
          i == olds.size()
              ? 1
              : j == youngs.size() ? -1 : olds.get(i).name().compareTo(youngs.get(j).name());
      String name = (order <= 0 ? olds.get(i) : youngs.get(j)).name();
      walk(
          Names.join(path, name),
          order <= 0 ? olds.get(i++) : null,
          order >= 0 ? youngs.get(j++) : null,
          visitor);
    }
  }

  private static boolean isPartial(List<Entry> entries) {
    return !entries.isEmpty() && Entry.isUnlisted(entries.get(0));
  }

  /** It may be a folder, and nothing is known of its entries. */
  private static boolean isUnknown(@Nullable Entry entry) {
    return entry != null && !entry.type().isKept() && entry.type() != Type.SPECIAL;
  }
}

package dev.fence4j.agent.internal.git;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds the refs that changed during a lane's launch, other than through a lane's own commits. */
public final class RefComparison {
  /** A null value means that the ref did not exist. */
  public record Change(String name, @Nullable String before, @Nullable String after) {}

  private final Worktree worktree;
  private final Siblings siblings;
  private final Map<Path, Siblings.Entry> atStart;
  private final Map<String, String> before;

  /** Reads the refs before the launch starts. */
  public RefComparison(Worktree worktree, Siblings siblings) throws IOException {
    this.worktree = worktree;
    this.siblings = siblings;
    atStart = siblings.read();
    before = Refs.read(worktree.common(), worktree.namespace());
  }

  /** Reads the refs again, once the launch has ended. */
  public List<Change> unexpectedChanges() throws IOException {
    // The notes are read before and after the refs, since a sibling may open or close meanwhile.
    Map<Path, Siblings.Entry> atEnd = siblings.read();
    Map<String, String> after = Refs.read(worktree.common(), worktree.namespace());
    Map<Path, Siblings.Entry> latest = siblings.read();
    Set<String> names = new TreeSet<>(before.keySet());
    names.addAll(after.keySet());
    List<Change> changes = new ArrayList<>();
    for (String name : names) {
      String value = after.getOrDefault(name, "");
      boolean expected =
          Refs.isObjectId(value)
              && (name.equals(worktree.branch())
                  || siblingCouldHaveSet(name, value, atEnd, latest));
      if (!expected && !Objects.equals(before.get(name), after.get(name))) {
        changes.add(new Change(name, before.get(name), after.get(name)));
      }
    }
    return changes;
  }

  /** Whether the ref is another lane's branch, which that lane could have set during the launch. */
  private boolean siblingCouldHaveSet(
      String ref, String value, Map<Path, Siblings.Entry> atEnd, Map<Path, Siblings.Entry> latest) {
    for (Map.Entry<Path, Siblings.Entry> note : latest.entrySet()) {
      Siblings.Entry first = atStart.get(note.getKey());
      Siblings.Entry last = atEnd.get(note.getKey());
      // A lane that closed during the launch accounts only for the head that it left.
      if (note.getValue().branch().equals(ref)
          && (first == null || first.live())
          && (last == null || last.lastHead().map(value::equals).orElse(true))) {
        return true;
      }
    }
    return false;
  }
}

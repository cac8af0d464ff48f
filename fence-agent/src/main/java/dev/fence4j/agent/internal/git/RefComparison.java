package dev.fence4j.agent.internal.git;

import dev.fence4j.agent.internal.git.BranchNotes.Note;
import dev.fence4j.internal.util.Text;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the refs that one launch may have changed, other than through a lane's own commits, and
 * blocks the hand-in if there are any.
 */
public final class RefComparison {
  /** Each of a lane's branches keeps a lock file open, so a launch must not add any number. */
  private static final int MAX_NEW_BRANCHES = 50;

  /** A null value means that the ref did not exist. */
  public record Change(String name, @Nullable String before, @Nullable String after) {
    @Override
    public String toString() {
      return Text.printable(
          "%s: %s -> %s"
              .formatted(
                  name,
                  Objects.requireNonNullElse(before, "(absent)"),
                  Objects.requireNonNullElse(after, "(absent)")));
    }
  }

  private final LaneBranches lane;
  private final Predicate<Path> writable;
  private final List<String> own;
  private final Map<Path, Siblings.Entry> atStart;
  private final Map<String, String> before;
  private final Head headBefore;
  private final long started = Instant.now().getEpochSecond();
  private final Path block;
  private final Path record;

  /** Reads the refs before the launch starts. */
  public RefComparison(LaneBranches lane, Predicate<Path> writable) throws IOException {
    this.lane = lane;
    this.writable = writable;
    own = new ArrayList<>(lane.own());
    atStart = lane.siblings.read();
    before = read();
    headBefore = lane.head();
    // Both stay if the host is killed, or if the comparison fails.
    record = lane.begin(own);
    block = lane.blocks.begin(own.get(0));
  }

  private Map<String, String> read() throws IOException {
    Map<String, String> found = new HashMap<>(lane.refs.read(lane.namespace));
    found.putAll(lane.worktree.linksAmongObjects());
    return found;
  }

  /** Reads the refs again, once the launch has ended. */
  public List<Change> finish() throws IOException {
    // The notes are read before and after the refs, since a sibling may open or close meanwhile.
    Map<Path, Siblings.Entry> atEnd = lane.siblings.read();
    Map<String, String> after;
    try {
      after = read();
    } catch (IOException e) {
      return block(List.of(new Change("refs", "(readable)", e.getMessage())), lane.head());
    }
    Set<String> inUse = inUseByOtherLaunches();
    Map<Path, Siblings.Entry> latest = lane.siblings.read();
    Predicate<String> ofSibling =
        ref ->
            inUse.contains(ref)
                || siblingCouldHaveSet(ref, after.getOrDefault(ref, ""), atEnd, latest);

    own.addAll(lane.addedSince(own));
    Head.visited(lane.refs, lane.worktree.own(), started).stream()
        .filter(ref -> lane.isInNamespace(ref) && !before.containsKey(ref) && !own.contains(ref))
        .filter(ref -> after.containsKey(ref) && !ofSibling.test(ref))
        .limit(MAX_NEW_BRANCHES)
        .forEach(own::add);

    Set<String> names = new TreeSet<>(before.keySet());
    names.addAll(after.keySet());
    List<Change> changes = new ArrayList<>();
    for (String name : names) {
      if (!Objects.equals(before.get(name), after.get(name))
          && !(Refs.isObjectId(after.getOrDefault(name, ""))
              && (own.contains(name) || ofSibling.test(name)))
          && couldHaveWritten(name)) {
        changes.add(new Change(name, before.get(name), after.get(name)));
      }
    }
    Head head = lane.head();
    // Otherwise a launch could choose the branch that the next one may rewrite.
    if (!head.branch().map(own::contains).orElse(head.isDetached())) {
      String value = head.branch().map(name -> Refs.SYMBOLIC + name).orElse(head.value());
      changes.add(
          new Change("worktrees/" + lane.worktree.name() + "/HEAD", headBefore.value(), value));
    }
    return block(changes, head);
  }

  private List<Change> block(List<Change> changes, Head head) throws IOException {
    lane.end(record, own, head);
    lane.blocks.end(block, own.get(0), changes.stream().map(Change::toString).toList());
    return changes;
  }

  /** Only refs are stored in ways that a grant may not cover. The rest was found in a grant. */
  private boolean couldHaveWritten(String name) {
    try {
      return !name.startsWith("refs/") || lane.refs.storage(name).stream().anyMatch(writable);
    } catch (InvalidPathException cannotTell) {
      return true;
    }
  }

  /** A running launch's new branches are not in its lane's notes until it ends. */
  private Set<String> inUseByOtherLaunches() throws IOException {
    Set<String> branches = new HashSet<>();
    for (Note note : lane.records.read()) {
      if (note.running() && !note.worktree().equals(lane.worktree.name())) {
        Path other = lane.worktree.own().resolveSibling(note.worktree());
        Head.visited(lane.refs, other, note.seconds()).stream()
            .filter(ref -> ref.startsWith(note.namespace() + "/"))
            .forEach(branches::add);
      }
    }
    return branches;
  }

  /** Whether the ref is another lane's branch, which that lane could have set during the launch. */
  private boolean siblingCouldHaveSet(
      String ref, String value, Map<Path, Siblings.Entry> atEnd, Map<Path, Siblings.Entry> latest) {
    for (Map.Entry<Path, Siblings.Entry> note : latest.entrySet()) {
      Siblings.Entry first = atStart.get(note.getKey());
      Siblings.Entry last = atEnd.get(note.getKey());
      // A lane that closed during the launch accounts only for the head that it left.
      if (note.getValue().branch().equals(ref)
          && !lane.isMine(note.getValue().lock())
          && (first == null || first.live())
          && (last == null || last.lastHead().map(value::equals).orElse(true))) {
        return true;
      }
    }
    return false;
  }
}

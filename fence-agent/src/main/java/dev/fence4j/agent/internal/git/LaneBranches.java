package dev.fence4j.agent.internal.git;

import dev.fence4j.agent.internal.git.BranchNotes.Note;
import dev.fence4j.internal.util.Steps;
import dev.fence4j.internal.util.Text;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * A lane's namespace, and the branches in it that are the lane's own: the one that the user put the
 * worktree on, and those that its launches made and switched to. Thread-safe.
 */
public final class LaneBranches implements Closeable {
  final Worktree worktree;
  final Refs refs;
  final String namespace;
  final Siblings siblings;
  final BranchNotes records;
  final HandInBlocks blocks;

  /** The lock file of each branch that siblings have been told of. */
  private final Map<String, Path> joined = new HashMap<>();

  private final Steps atClose = new Steps("lane");
  private volatile String lastBranch;

  public LaneBranches(Worktree worktree, Refs refs) throws IOException {
    this.worktree = worktree;
    this.refs = refs;
    LaneNotes notes = LaneNotes.in(worktree.common());
    siblings = new Siblings(notes);
    records = new BranchNotes(notes);
    blocks = new HandInBlocks(notes);
    // The notes are read before and after HEAD, since a launch may start or end meanwhile.
    List<Note> found = new ArrayList<>(records.of(worktree.name()));
    Head head = head();
    found.addAll(records.of(worktree.name()));
    lastBranch = found.isEmpty() ? chosenByUser(head) : found.get(0).branches().get(0);
    namespace = found.isEmpty() ? Head.folderOf(lastBranch) : found.get(0).namespace();
    checkInNamespace(head);
    atClose.add("remove the notes of removed worktrees", records::removeOrphans);
    join(own());
  }

  private String chosenByUser(Head head) throws IOException {
    String branch =
        head.branch()
            .filter(head::isOn)
            .orElseThrow(
                () -> worktree.refuse("is not on a branch", "Run there: git switch -c lanes/NAME"));
    String name = branch.substring(Refs.HEADS.length());
    if (!name.contains("/")) {
      throw worktree.refuse(
          "is on " + Text.quoted(name) + ", which has no namespace: every branch would be writable",
          "Run there: git branch -m " + Text.printable(Text.shellWord("lanes/" + name)));
    }
    return branch;
  }

  public String namespace() {
    return namespace;
  }

  public Head head() {
    return Head.read(refs, worktree.own());
  }

  boolean isInNamespace(String ref) {
    return Head.isBranch(ref) && ref.startsWith(namespace + "/");
  }

  /** The branch of HEAD, or the last one seen if HEAD is on none in the namespace. */
  public String current() {
    return branchOf(head());
  }

  private String branchOf(Head head) {
    String branch = head.branch().filter(this::isInNamespace).orElse(lastBranch);
    lastBranch = branch;
    return branch;
  }

  /** A detached HEAD passes, so that a later launch can finish a rebase. */
  public void checkInNamespace(Head head) throws IOException {
    if (head.isDetached() || head.branch().filter(this::isInNamespace).isPresent()) {
      return;
    }
    List<String> files =
        records.of(worktree.name()).stream().map(note -> note.file().toString()).toList();
    throw worktree.refuse(
        "has changed its branch: its HEAD is %s, outside the namespace %s"
            .formatted(Text.quoted(head.value()), Text.quoted(namespace)),
        Text.printable(
            wayBack(head)
                + ". If you chose that HEAD yourself, "
                + (files.isEmpty() ? "" : "delete " + Text.shellWords(files) + " and ")
                + "open the lane again."));
  }

  /** How the user puts HEAD on the lane's branch again. */
  String wayBack(Head head) {
    if (head.isDetached() && head.branch().isPresent()) {
      return "Run in the lane: git rebase --continue, or git rebase --abort";
    }
    if (head.isDetached() || head.branch().isPresent()) {
      return "Run there: git switch " + Text.shellWord(lastBranch.substring(Refs.HEADS.length()));
    }
    // With such a HEAD, git does not take the worktree for one.
    return refs instanceof Reftable
        ? "Remove the worktree, and make it again"
        : "Replace %s with a file that holds \"%s\""
            .formatted(worktree.own().resolve("HEAD"), Refs.SYMBOLIC + lastBranch);
  }

  /** Never empty. */
  List<String> own() throws IOException {
    Set<String> recorded = new LinkedHashSet<>();
    records.of(worktree.name()).forEach(note -> recorded.addAll(note.branches()));
    String current = current();
    // A launch that leaves HEAD on another's branch also leaves a block. Without one, the user
    // chose or accepted this branch, and the lane starts again from it.
    boolean chosen = !recorded.contains(current) && blocks.reasons(recorded).isEmpty();
    return chosen ? List.of(current) : List.copyOf(recorded);
  }

  /** A block on any of the lane's branches counts, or a launch could switch away from one. */
  List<String> blockReasons() throws IOException {
    return blocks.reasons(own());
  }

  public void clearBlocks() throws IOException {
    blocks.clear(own());
  }

  /** Tells siblings that these branches may move until the lane closes. */
  private synchronized void join(Collection<String> branches) throws IOException {
    for (String branch : branches) {
      if (!joined.containsKey(branch)) {
        Siblings.Member member = siblings.join(branch, refs);
        atClose.add("leave the lane's siblings", member.leave());
        joined.put(branch, member.lock());
      }
    }
  }

  synchronized boolean isMine(Path lock) {
    return joined.containsValue(lock);
  }

  /** Records the namespace and the branches before a launch can write HEAD. */
  synchronized Path begin(List<String> own) throws IOException {
    join(own);
    String lock = String.valueOf(Objects.requireNonNull(joined.get(own.get(0))).getFileName());
    return records.create(worktree.name(), namespace, lock, own);
  }

  /** The branches that overlapping launches in this worktree have added to these. */
  List<String> addedSince(List<String> own) throws IOException {
    return records.of(worktree.name()).stream()
        .filter(note -> note.branches().contains(own.get(0)))
        .flatMap(note -> note.branches().stream())
        .filter(branch -> !own.contains(branch))
        .distinct()
        .toList();
  }

  /** Replaces the notes of ended launches with one, or with none if HEAD says all that it would. */
  synchronized void end(Path begun, List<String> own, Head head) throws IOException {
    List<Note> ended = records.of(worktree.name()).stream().filter(n -> !n.running()).toList();
    String branch = branchOf(head);
    join(own);
    if (!own.equals(List.of(branch))
        || !head.isOn(branch)
        || !Head.folderOf(branch).equals(namespace)) {
      records.create(worktree.name(), namespace, BranchNotes.ENDED, own);
    }
    for (Note note : ended) {
      records.notes().delete(note.file());
    }
    records.notes().delete(begun);
  }

  /** Moves the branch to its signed copy. */
  void move(String branch, String from, Commit to) throws IOException {
    String folder = Head.folderOf(branch);
    // A launch cannot replace the namespace's folder with a link, but it can any folder below.
    if (refs instanceof FileRefs
        && !folder.equals(namespace)
        && records.read().stream()
            .anyMatch(n -> n.running() && folder.startsWith(n.namespace() + "/"))) {
      throw new IOException(
          "another lane's launch is running, and can replace the folder " + folder);
    }
    join(List.of(branch));
    refs.move(
        branch, Optional.of(from), to.id(), to.value("committer"), "fence: signed at hand-in");
  }

  @Override
  public void close() throws IOException {
    Steps.throwIfAny(atClose.run());
  }
}

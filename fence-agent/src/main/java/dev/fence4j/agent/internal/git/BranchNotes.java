package dev.fence4j.agent.internal.git;

import dev.fence4j.internal.host.ProcessLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Records a worktree's namespace and own branches for as long as its HEAD cannot be trusted to give
 * them: during a launch, and after one that switched.
 *
 * <p>A note has the first branch, the worktree's name, the namespace, the lock file of the lane
 * whose launch is running, the time, and then the other branches.
 */
record BranchNotes(LaneNotes notes) {
  /** In place of a lock file, once the launch has ended. */
  static final String ENDED = "-";

  private static final String KIND = "branches";
  private static final int FIXED_LINES = 5;

  record Note(
      Path file,
      String worktree,
      String namespace,
      boolean running,
      long seconds,
      List<String> branches) {}

  Path create(String worktree, String namespace, String lock, List<String> branches)
      throws IOException {
    String now = Long.toString(Instant.now().getEpochSecond());
    List<String> lines = new ArrayList<>(branches);
    lines.addAll(1, List.of(worktree, namespace, lock, now));
    return notes.create(KIND, lines);
  }

  List<Note> read() throws IOException {
    List<Note> all = new ArrayList<>();
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      List<String> lines = note.getValue();
      // A launch starts only once its note is whole, so a partial one protects nothing.
      if (lines.size() >= FIXED_LINES && lines.get(4).matches("[0-9]{1,18}")) {
        Path file = note.getKey();
        boolean running = ProcessLock.isHeld(file.resolveSibling(lines.get(3)));
        List<String> branches = new ArrayList<>(lines.subList(FIXED_LINES, lines.size()));
        branches.add(0, lines.get(0));
        long seconds = Long.parseLong(lines.get(4));
        all.add(new Note(file, lines.get(1), lines.get(2), running, seconds, branches));
      }
    }
    return all;
  }

  List<Note> of(String worktree) throws IOException {
    return read().stream().filter(note -> note.worktree().equals(worktree)).toList();
  }

  /** Keeps a later worktree of the same name from inheriting a removed one's notes. */
  void removeOrphans() throws IOException {
    Path worktrees = notes.folder().resolveSibling("worktrees");
    for (Note note : read()) {
      if (Files.notExists(worktrees.resolve(note.worktree()))) {
        notes.delete(note.file());
      }
    }
  }
}

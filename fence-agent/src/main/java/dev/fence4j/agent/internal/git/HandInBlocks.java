package dev.fence4j.agent.internal.git;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** The reasons that block a branch's hand-in. They are files, so a later run is blocked too. */
record HandInBlocks(LaneNotes notes) {
  private static final String KIND = "hold";
  private static final String UNFINISHED =
      "a launch is still running, or its refs were never compared";

  /** A launch can make any number of refs, and these lines end up in a message. */
  private static final int MAX_LISTED = 20;

  /** Blocks the hand-in until {@link #end}, which leaves a new block if any ref moved. */
  Path begin(String branch) throws IOException {
    return notes.create(KIND, List.of(branch));
  }

  void end(Path block, String branch, List<String> moved) throws IOException {
    if (!moved.isEmpty()) {
      List<String> lines = new ArrayList<>(List.of(branch));
      moved.stream().limit(MAX_LISTED).forEach(lines::add);
      if (moved.size() > MAX_LISTED) {
        lines.add("and " + (moved.size() - MAX_LISTED) + " more");
      }
      notes.create(KIND, lines);
    }
    notes.delete(block);
  }

  List<String> reasons(Collection<String> branches) throws IOException {
    List<String> reasons = new ArrayList<>();
    for (List<String> lines : notes.read(KIND).values()) {
      if (branches.contains(lines.get(0))) {
        reasons.addAll(lines.size() == 1 ? List.of(UNFINISHED) : lines.subList(1, lines.size()));
      }
    }
    return reasons;
  }

  void clear(Collection<String> branches) throws IOException {
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      if (branches.contains(note.getValue().get(0))) {
        notes.delete(note.getKey());
      }
    }
  }
}

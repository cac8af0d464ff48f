package dev.fence4j.agent;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What blocks a branch's hand-in. It is on disk, so that a later run is blocked too. */
record Holds(LaneNotes notes, String branch) {
  private static final String KIND = "hold";

  /** A launch can make any number of refs, and these lines end up in a message. */
  private static final int NAMED = 20;

  /** Holds the branch until {@link #end}. */
  Path begin() throws IOException {
    return notes.create(KIND, List.of(branch));
  }

  void end(Path hold, List<MovedRef> moved) throws IOException {
    if (!moved.isEmpty()) {
      List<String> lines = new ArrayList<>(List.of(branch));
      moved.stream().limit(NAMED).forEach(ref -> lines.add(ref.toString()));
      if (moved.size() > NAMED) {
        lines.add("and " + (moved.size() - NAMED) + " more");
      }
      notes.create(KIND, lines);
    }
    notes.delete(hold);
  }

  List<String> reasons() throws IOException {
    List<String> reasons = new ArrayList<>();
    for (List<String> lines : notes.read(KIND).values()) {
      if (lines.equals(List.of(branch))) {
        reasons.add("a launch is still running, or its refs were never compared");
      } else if (lines.get(0).equals(branch)) {
        reasons.addAll(lines.subList(1, lines.size()));
      }
    }
    return reasons;
  }

  void clear() throws IOException {
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      if (note.getValue().get(0).equals(branch)) {
        notes.delete(note.getKey());
      }
    }
  }
}

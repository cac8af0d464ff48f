package dev.fence4j.agent.internal.git;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The reasons that block a branch's hand-in. They are files, so a later run is blocked too. */
public record HandInBlocks(LaneNotes notes, String branch) {
  private static final String KIND = "hold";

  /** A launch can make any number of refs, and these lines end up in a message. */
  private static final int MAX_LISTED = 20;

  /** Blocks the hand-in until {@link #end}, which leaves a new block if any ref moved. */
  public Path begin() throws IOException {
    return notes.create(KIND, List.of(branch));
  }

  public void end(Path block, List<String> moved) throws IOException {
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

  public List<String> reasons() throws IOException {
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

  public void clear() throws IOException {
    for (Map.Entry<Path, List<String>> note : notes.read(KIND).entrySet()) {
      if (note.getValue().get(0).equals(branch)) {
        notes.delete(note.getKey());
      }
    }
  }
}

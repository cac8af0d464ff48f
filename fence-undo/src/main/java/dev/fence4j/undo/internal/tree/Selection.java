package dev.fence4j.undo.internal.tree;

import java.util.List;

/** Chosen paths of a checkpoint, each with all that lies beneath it. */
public record Selection(List<String> paths) {
  public static final Selection ALL = new Selection(List.of(""));

  public boolean covers(String path) {
    return paths.stream().anyMatch(chosen -> Names.isWithin(path, chosen));
  }

  /** Whether the path is covered, or is a folder on the way to one that is. */
  public boolean reaches(String path) {
    return covers(path) || paths.stream().anyMatch(chosen -> Names.isWithin(chosen, path));
  }
}

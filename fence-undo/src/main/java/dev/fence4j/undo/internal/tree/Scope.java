package dev.fence4j.undo.internal.tree;

import java.nio.file.Path;
import java.util.Set;

/**
 * What a checkpoint covers.
 *
 * @param folder a real path
 * @param only the one name in it that is covered, or empty for the whole folder
 * @param excluded names that are left out at any depth, and paths that start with a slash
 */
public record Scope(Path folder, String only, Set<String> excluded) {
  /** The folder, or the one file. */
  public Path path() {
    return folder.resolve(Names.toPath(only));
  }

  public boolean isOneFile() {
    return !only.isEmpty();
  }

  public boolean excludes(String parent, String name) {
    return !excluded.isEmpty()
        && (excluded.contains(name) || excluded.contains("/" + Names.join(parent, name)));
  }
}
